"""Every feature's time on a collection of a given size, through the command line and the app."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw
from playwright.sync_api import Page

from benchmarks.bench import Bench, Table
from benchmarks.browser import APP, drop, new_page, served, tab, until
from benchmarks.processes import run_command
from texture_app.data.images import read_samples
from texture_app.data.samples import Sample

A4_AT_1200_DPI = (9921, 14_031)
PHONE = (3024, 4032)


def scale(bench: Bench) -> Table:
    with tempfile.TemporaryDirectory() as scratch:
        home, folder, sheet = (Path(scratch, name) for name in ("home", "images", "sheet.tif"))
        model, one = home / "benchmark.model", bench.trial.samples[0]
        write_crops(bench, folder)
        _write_sheet(one, sheet)
        _write_photos(sheet, photos := Path(scratch, "photos"))
        commands = {
            "`check`, cold": ["check", folder],
            "`train`, cold": ["train", folder, "-o", model],
            "`suspects`": ["suspects", folder],
            "`pretrain`": ["pretrain", folder, "-o", home / "autoencoder"],
            "`export`": ["export", folder, "-o", home / "labels.xlsx"],
            "`classify`, one image": ["classify", model, one.path],
            "`classify`, ten phone photos": ["classify", model, photos],
            "`classify`, an A4 scan at 1200 dpi": ["classify", model, sheet],
        }
        for job, arguments in commands.items():
            done = run_command(home, *arguments)
            yield {"Job": job, "Seconds": f"{done.seconds:.1f}", "Peak GB": f"{done.gigabytes:.1f}"}
        for kind in ("cuts", "leaves"):  # or the app would find the scan cut
            shutil.rmtree(home / "cache" / kind, ignore_errors=True)
        with new_page() as page, served(page, home, *APP):
            for job, seconds in _in_the_app(page, folder, one.path, sheet):
                yield {"Job": f"App: {job}", "Seconds": f"{seconds:.1f}", "Peak GB": ""}


def _in_the_app(page: Page, folder: Path, image: Path, sheet: Path) -> Iterator[tuple[str, float]]:
    def press(name: str) -> None:
        page.get_by_role("button", name=name, exact=True).click()

    yield "open the folder", open_folder(page, folder)

    tab(page, "Train")
    started = time.perf_counter()
    press("Train")
    time.sleep(5)
    preview = page.locator("#export-tab .preview")
    yield "open Export while training", until(preview, lambda: tab(page, "Export"))
    until(page.locator(".masthead", has_text="Model:"))
    until(tab(page, "Results").locator(".matrix"))
    yield "Train, five folds and the kept model", time.perf_counter() - started
    yield (
        "a matrix cell",
        until(page.locator(".inside .tile"), page.locator(".cells .right").first.click),
    )
    started = time.perf_counter()
    with page.expect_download():
        press("Save the report")
    yield "the report", time.perf_counter() - started

    first = first_map(page)
    yield "a first map", first
    yield "its UMAP", first + until(page.locator("canvas[data-drawn=UMAP]"))

    until(tab(page, "Classify").get_by_text("Drop a scan here"))
    yield "an answer with its evidence map", drop(page, image) + until(page.locator(".evidence"))
    yield "the A4 scan", drop(page, sheet)

    yield "the first suggestions", first_suggestions(page)
    saved = page.locator(".bench:not(.stale)").filter(has_not_text="Saving")
    yield "a label", until(page.locator(".latest"), lambda: page.keyboard.press("1")) + until(saved)


def open_folder(page: Page, folder: Path) -> float:
    page.locator("#collection-tab").get_by_label("Path of the folder").fill(str(folder))
    return until(
        page.locator("#collection-tab .species-list"), lambda: page.keyboard.press("Enter")
    )


def first_map(page: Page) -> float:
    draw = tab(page, "Map").get_by_role("button", name="Draw the map", exact=True)
    until(draw)
    return until(page.locator("canvas[data-drawn]"), draw.click)


def first_suggestions(page: Page) -> float:
    return until(page.locator(".proposal"), lambda: tab(page, "Label"))


def write_crops(bench: Bench, folder: Path) -> None:
    """Distinct crops and turns, which keep their specimen. One specimen in 25 has no label."""
    samples = bench.trial.samples[:: max(1, len(bench.trial.samples) // bench.images)]
    specimens = {name: at for at, name in enumerate(dict.fromkeys(s.specimen for s in samples))}
    for at, (sample, image) in enumerate(zip(samples, read_samples(samples), strict=True)):
        specimen = specimens[sample.specimen]
        place = folder / str(sample.label if specimen % 25 else "unlabelled")
        place.mkdir(parents=True, exist_ok=True)
        for number in range(at, bench.images, len(samples)):
            turn = number // len(samples)
            left, top = turn % 16, turn // 16
            crop = image.crop((left, top, image.width - 16 + left, image.height - 16 + top))
            crop.transpose(turn % 7).save(place / f"{specimen}_w{number}.png", compress_level=1)


def _write_sheet(sample: Sample, path: Path) -> None:
    """Four ovals that are tiled with the sample."""
    (tile,) = read_samples([sample])
    sheet, blade = Image.new("RGB", A4_AT_1200_DPI, "white"), Image.new("L", (3600, 5600))
    ImageDraw.Draw(blade).ellipse((0, 0, *blade.size), 255)
    leaf = Image.new("RGB", blade.size)
    for x in range(0, leaf.width, tile.width):
        for y in range(0, leaf.height, tile.height):
            leaf.paste(tile, (x, y))
    for corner in ((800, 900), (5400, 900), (800, 7400), (5400, 7400)):
        sheet.paste(leaf, corner, blade)
    sheet.save(path, dpi=(1200, 1200))


def _write_photos(sheet: Path, folder: Path) -> None:
    """Of one of the sheet's ovals, each from another place."""
    folder.mkdir()
    with Image.open(sheet) as scan:
        for shift in range(0, 300, 30):
            photo = scan.resize(PHONE, box=(shift, shift, shift + 5000, shift + 6667))
            photo.save(folder / f"{shift}.jpg", quality=90)
