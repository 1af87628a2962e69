"""Copies of the chapters of the first release import this. It tells their owners where to go."""

from . import refuse_old_chapter

refuse_old_chapter()
