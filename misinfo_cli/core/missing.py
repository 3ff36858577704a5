"""The one list of the ways to write a missing value."""

#: As R, pandas, databases and spreadsheets spell them. In another case, `Nat` may be a name.
MISSING = ("", "NA", "N/A", "#N/A", "nan", "NaN", "NaT", "null", "NULL", "None", "<NA>", "\\N")
#: In lower case, and with a typist's dash, for columns that hold no names: numbers, dates, codes.
MISSING_VALUES = (*dict.fromkeys(map(str.lower, MISSING)), "-")
