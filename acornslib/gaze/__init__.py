"""Take infants' looks from a lab's files to the results of her study.

`files/` reads every layout into `Samples`, by the options of `options.py`. `Looks` answers
questions about them, `rules.py` scores them, and `trials.py` gives the table that every analysis
takes. `study/` analyses a whole study.
"""
