"""The US states by postal code. They are listed here, as the ISO lists are slow to load."""

from misinfo_cli.io.tables.columns import plain

#: The code for all countries together.
WORLD = "WORLD"

#: With the district and the territories.
STATES = {
    "AK": "Alaska", "AL": "Alabama", "AR": "Arkansas", "AS": "American Samoa", "AZ": "Arizona",
    "CA": "California", "CO": "Colorado", "CT": "Connecticut", "DC": "District of Columbia",
    "DE": "Delaware", "FL": "Florida", "GA": "Georgia", "GU": "Guam", "HI": "Hawaii", "IA": "Iowa",
    "ID": "Idaho", "IL": "Illinois", "IN": "Indiana", "KS": "Kansas", "KY": "Kentucky",
    "LA": "Louisiana", "MA": "Massachusetts", "MD": "Maryland", "ME": "Maine", "MI": "Michigan",
    "MN": "Minnesota", "MO": "Missouri", "MP": "Northern Mariana Islands", "MS": "Mississippi",
    "MT": "Montana", "NC": "North Carolina", "ND": "North Dakota", "NE": "Nebraska",
    "NH": "New Hampshire", "NJ": "New Jersey", "NM": "New Mexico", "NV": "Nevada", "NY": "New York",
    "OH": "Ohio", "OK": "Oklahoma", "OR": "Oregon", "PA": "Pennsylvania", "PR": "Puerto Rico",
    "RI": "Rhode Island", "SC": "South Carolina", "SD": "South Dakota", "TN": "Tennessee",
    "TX": "Texas", "UM": "United States Minor Outlying Islands", "UT": "Utah", "VA": "Virginia",
    "VI": "Virgin Islands, U.S.", "VT": "Vermont", "WA": "Washington", "WI": "Wisconsin",
    "WV": "West Virginia", "WY": "Wyoming",
}  # fmt: skip
#: Google lists these as countries.
TERRITORIES = ("AS", "GU", "MP", "PR", "UM", "VI")

#: Each name, each code, and the FBI's codes where they are not the postal ones.
_CODES = {plain(text): code for code, name in STATES.items() for text in (code, name)}
_CODES |= {"nb": "NE", "gm": "GU"}


def state_code(text: str) -> str | None:
    """The postal code for `MI`, `us-mi`, `Michigan` or the FBI's `NB`; None for anything else."""
    return _CODES.get(plain(text.strip().upper().removeprefix("US-")))


def state_of(geo: str | None) -> str | None:
    """The postal code of the state that a region is, or lies in."""
    return geo.split("-")[1] if geo and geo.startswith("US-") else None
