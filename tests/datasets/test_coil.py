import hashlib
import io
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from zipfile import ZipFile

import pytest
from PIL import Image

from skviews.datasets import _coil, fetch_coil20, fetch_coil100


def write_archive(path):
    path.parent.mkdir(parents=True)
    with ZipFile(path, "w") as archive:
        archive.writestr(f"{path.stem}/convertGroupppm2png.pl", "stray")
        for number in [0, 5, 10]:
            png = io.BytesIO()
            Image.new("L", (8, 8), number).save(png, "PNG")
            archive.writestr(f"{path.stem}/obj1__{number}.png", png.getvalue())
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture(autouse=True)
def requests(tmp_path, monkeypatch):
    """Serve small archives on loopback, behind a dead mirror; list what is asked."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, code):
            asked.append(self.path)

    for name in ["_COIL_20", "_COIL_100"]:
        real = getattr(_coil, name)
        sha256 = write_archive(tmp_path / "site" / real.address)
        monkeypatch.setattr(_coil, name, real._replace(sha256=sha256, n_pictures=3))
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        base = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(_coil, "_MIRRORS", (f"{base}/gone/", f"{base}/site/"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SKVIEWS_DATA", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield asked
        server.shutdown()


@pytest.mark.parametrize(
    ("fetch", "address", "azimuths"),
    [
        (fetch_coil20, "coil-20/coil-20-proc.zip", [0, 25, 50]),
        (fetch_coil100, "coil-100/coil-100.zip", [0, 5, 10]),
    ],
)
def test_download_happens_once(tmp_path, requests, fetch, address, azimuths):
    for data in [fetch(progress=True), fetch(download_if_missing=False)]:
        assert data.images[:, 0, 0].tolist() == [0, 5, 10]
        assert data.viewpoints[:, 0].tolist() == azimuths
        assert data.filenames[0].startswith(str(tmp_path / "cache"))
    assert requests == [f"/gone/{address}", f"/site/{address}"]


def test_wrong_checksum_is_refused_and_not_kept(tmp_path):
    with ZipFile(tmp_path / "site/coil-20/coil-20-proc.zip", "a") as archive:
        archive.writestr("extra", "changed")
    with pytest.raises(OSError, match=r"(?s)download failed.*404.*SHA256"):
        fetch_coil20()
    assert not list((tmp_path / "cache").iterdir())


def test_archive_placed_in_the_cache_is_used(tmp_path, requests):
    home = tmp_path / "site/coil-20"
    assert len(fetch_coil20(data_home=home, download_if_missing=False).images) == 3
    assert not requests


def test_damaged_archive_is_fetched_again_if_allowed(tmp_path, requests):
    (tmp_path / "coil-20-proc.zip").write_text("half a download")
    with pytest.raises(OSError, match="download_if_missing=False"):
        fetch_coil20(data_home=tmp_path, download_if_missing=False)
    assert not requests
    assert len(fetch_coil20(data_home=tmp_path).images) == 3


def test_pictures_lost_from_the_cache_are_noticed(tmp_path):
    fetch_coil20()
    folder = tmp_path / "cache/coil-20-proc"
    (folder / "obj1__5.png").unlink()
    with pytest.raises(OSError, match="2 pictures, not 3"):
        fetch_coil20()
    shutil.rmtree(folder)
    assert len(fetch_coil20(download_if_missing=False).images) == 3
