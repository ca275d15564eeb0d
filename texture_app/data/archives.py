"""Unpacking a zip into the cache, within limits."""

import lzma
import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from texture_app.cache import Cache
from texture_app.errors import UserError
from texture_app.storage import atomic_write

MAX_UNPACKED_BYTES = 50 * 10**9
KEPT_BYTES = 10 * 10**9  # of zips that were unpacked earlier
_IN_USE_SECONDS = 24 * 3600  # another process may have the zip open
MAX_DEPTH = 100  # of folders within folders
MAX_MEMBERS = 500_000
_MAX_EXPANSION = 200  # scans shrink a few times; only blank or hostile data shrinks this much
_ALWAYS_ALLOWED_BYTES = 2 * 10**9
_JUNK = frozenset(
    {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information", "@eadir"}
)
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_MADE_ON_WINDOWS = 0


def is_junk(name: str) -> bool:
    """Whether a file or folder is hidden or an operating system's own."""
    return name.startswith(".") or name.lower() in _JUNK


def unpack(path: Path) -> Path:
    """The folder that holds the zip's files. Only what is missing or altered is unpacked."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_limits(path, members)
            cache = Cache("archives", KEPT_BYTES, _IN_USE_SECONDS)
            folder = cache.path(members=[(m.filename, m.file_size, m.CRC) for m in members])
            cache.make_room(0 if folder.exists() else sum(m.file_size for m in members))
            folder.mkdir(parents=True, exist_ok=True)
            targets = {folder.joinpath(*parts): m for m in members if (parts := _safe_parts(m))}
            for stray in set(folder.rglob("*")) - targets.keys():
                if stray.is_file() and not is_junk(stray.name):  # `.part` files are being written
                    stray.unlink()
            for target, member in targets.items():
                if _is_copy(target, member):
                    continue
                with (
                    archive.open(member) as source,
                    atomic_write(target, durable=False) as scratch,
                    scratch.open("wb") as copy,
                ):
                    shutil.copyfileobj(source, copy)
    except NotImplementedError as error:
        raise UserError(
            f"{path.name} uses a compression that is not read. Unpack it and open the folder."
        ) from error
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeError) as error:
        raise UserError(f"{path.name} is a damaged or incomplete zip. Copy it again.") from error
    except OSError as error:
        raise UserError(
            f"Cannot unpack {path.name}: {error.strerror}. Unpack it yourself and open the folder."
        ) from error
    return folder


def _is_copy(target: Path, member: zipfile.ZipInfo) -> bool:
    if not target.is_file() or target.stat().st_size != member.file_size:
        return False
    checksum = 0
    with target.open("rb", buffering=0) as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum == member.CRC


def _check_limits(path: Path, members: list[zipfile.ZipInfo]) -> None:
    size = sum(member.file_size for member in members)
    plausible = max(_ALWAYS_ALLOWED_BYTES, path.stat().st_size * _MAX_EXPANSION)
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        cause = "needs a password"
    elif len(members) > MAX_MEMBERS:
        cause = f"holds more than the limit of {MAX_MEMBERS:,} files"
    elif any(len(_safe_parts(member)) > MAX_DEPTH for member in members):
        raise UserError(f"{path.name} nests over {MAX_DEPTH} folders deep. Zip the images again.")
    elif size > (limit := min(MAX_UNPACKED_BYTES, plausible)):
        cause = f"would unpack to {size / 1e9:.1f} GB, over its limit of {limit / 1e9:.0f} GB"
    else:
        return
    raise UserError(f"{path.name} {cause}. Unpack it yourself and open the folder.")


def _safe_parts(member: zipfile.ZipInfo) -> tuple[str, ...]:
    """A member's place below the target folder on any system; empty for junk and for `..`."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:  # Windows writes its OEM code page, the others UTF-8
        encoding = "cp850" if member.create_system == _MADE_ON_WINDOWS else "utf-8"
        name = member.orig_filename.encode("cp437").decode(encoding, "replace")
    path = PureWindowsPath(name)
    parts = path.parts[1:] if path.anchor else path.parts
    return () if any(map(is_junk, parts)) else tuple(part.replace(":", "_") for part in parts)
