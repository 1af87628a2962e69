"""Copies of the chapters of release 0.1.0 import this. It tells their owners where to go."""

from . import refuse_old_chapter

refuse_old_chapter()
