"""Fetch a file over HTTP, with a timeout and retries."""

import hashlib
import urllib.parse
import urllib.request
from pathlib import Path

import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError, ProtocolError, ReadTimeoutError, SSLError

from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_atomically
from alphakit.core.progress import log

TIMEOUT_SECONDS = 60.0
MAX_BYTES = 64 << 30
RETRY = urllib3.Retry(
    total=None,  # A total would also count redirects.
    connect=3,
    read=3,
    status=3,
    other=3,
    redirect=10,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    backoff_factor=5,
    respect_retry_after_header=False,
    raise_on_status=False,
)


def _create_pool(url: str) -> urllib3.PoolManager:
    """Honour `http_proxy`, `https_proxy` and `no_proxy`, which urllib3 does not read."""
    parts = urllib.parse.urlsplit(url)
    proxy_url = urllib.request.getproxies().get(parts.scheme)
    if not proxy_url or urllib.request.proxy_bypass(parts.netloc):
        return urllib3.PoolManager()
    proxy = urllib3.util.parse_url(proxy_url if "://" in proxy_url else f"http://{proxy_url}")
    headers = urllib3.make_headers(proxy_basic_auth=proxy.auth and urllib.parse.unquote(proxy.auth))
    return urllib3.ProxyManager(proxy.url, proxy_headers=headers)


def _save_response(pool: urllib3.PoolManager, url: str, path: Path, retry: urllib3.Retry) -> None:
    with pool.request("GET", url, retries=retry, timeout=TIMEOUT_SECONDS, preload_content=False) as response:
        if response.status != 200:
            raise HTTPError(f"HTTP status {response.status} {response.reason}")
        try:
            with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
                for chunk in response.stream(1 << 20, decode_content=False):
                    if file.tell() + len(chunk) + (response.length_remaining or 0) > MAX_BYTES:
                        raise HTTPError(f"it is over the limit of {MAX_BYTES >> 30} GiB")
                    file.write(chunk)
            return
        except (ProtocolError, ReadTimeoutError, SSLError) as error:
            # urllib3 retries only until the headers arrive; a streamed body's errors are passed to it here.
            retry = (response.retries or retry).increment("GET", url, error=error)
    retry.sleep()
    _save_response(pool, url, path, retry)


def download_file(url: str, directory: Path) -> tuple[Path, str]:
    """Return the downloaded file's path and SHA-256. A file that is cached in `directory` is reused."""
    path = directory / f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.download"
    if not path.exists():
        log(f"downloading {url}")
        try:
            with _create_pool(url) as pool:
                _save_response(pool, url, path, RETRY)
        except (HTTPError, ValueError) as error:
            reason = error.reason if isinstance(error, MaxRetryError) else error
            raise AlphakitError(f"cannot download {url}: {reason}") from None
    with path.open("rb") as file:
        return path, hashlib.file_digest(file, "sha256").hexdigest()
