"""The licences of the sources that the presets read, for the metadata of datasets and models."""

SAMPLE_FILE = "katago-9x9.sgf.xz"
LICENSES_BY_PREFIX = {
    SAMPLE_FILE: "MIT, with alphakit. Engine games, played by KataGo.",
    "https://homepages.cwi.nl/~aeb/go/games/": "Public domain. Collected by Andries E. Brouwer.",
    "https://dl.u-go.net/gamerecords/": "Offered with the permission of KGS's author. No licence is stated.",
}


def get_license(source: str, declared_license: str | None) -> str:
    """Return the known licence of `source`, or else `declared_license`."""
    return next(
        (text for prefix, text in LICENSES_BY_PREFIX.items() if source.startswith(prefix)),
        declared_license or "not stated",
    )
