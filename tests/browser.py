"""Drives a report in headless Chromium as a reader would, and prints what it saw as JSON.

Usage: browser.py REPORT [FOLDER FOR SCREENSHOTS]
"""

import json
import os
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
WIDTHS = {"wide": 1100, "narrow": 375}

report = Path(sys.argv[1]).resolve().as_uri()
seen = {"errors": [], "requests": [], "views": {}}


def inspect(page, where):
    """Notes what is wrong with the page as it stands, and returns its text."""
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        seen["errors"].append(f"{where} is wider than the window")
    if page.locator("main b").count():
        seen["errors"].append(f"{where} has a name as markup")
    return page.locator("main").inner_text()


def open_view(page, link):
    name = link.get_attribute("href")[1:]
    link.press("Enter")
    expect(page.locator(f"#{name}-view")).to_be_attached()
    return name


def try_options(page, view):
    """The text after each choice of each menu, made with the keyboard."""
    texts = {}
    for name in page.locator("select").evaluate_all("menus => menus.map(menu => menu.id)"):
        menu = page.locator(f"#{name}")
        if not menu.count():
            continue
        before, labels = menu.input_value(), menu.locator("option").all_inner_texts()
        menu.focus()
        for position, label in enumerate(labels[:8]):
            page.keyboard.press("ArrowDown" if position else "Home")
            expect(menu).to_have_value(label)
            texts[f"{name}={label}"] = inspect(page, f"{view} with {name}={label}")
        menu.select_option(before)
    return texts


def saved_text(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as SVG").first.press("Enter")
    drawing = ElementTree.parse(download.value.path())
    return [text.text for text in drawing.iterfind(".//{http://www.w3.org/2000/svg}text")]


def filtered(page, view, words):
    """The text of the plots. The notes below them, which depend on timings, are not filtered."""
    page.locator("#filter").focus()
    page.keyboard.type(words)
    expect(page.locator("#filter")).to_have_value(words)
    inspect(page, f"{view} filtered by {words}")
    text = "\n".join(page.locator("figure").all_inner_texts())
    page.locator("#filter").fill("")
    return text


def explore(page, view):
    found = {"text": inspect(page, view), "options": try_options(page, view)}
    if page.locator("figure").count():
        found["saved"] = saved_text(page)
    if page.locator("#filter").count():
        found["filtered"] = filtered(page, view, "exact")
        filtered(page, view, "no such name")
    folded = page.locator("main details:not([open]) > summary")
    for _ in range(folded.count()):
        folded.first.press("Enter")
    return found | {"unfolded": inspect(page, view)}


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium") or sys.exit("chromium is not on the PATH"),
        args=FLAGS,
        # Chromium will not start its sandbox as root.
        chromium_sandbox=os.geteuid() != 0,
    )
    for size, width in WIDTHS.items():
        page = browser.new_page(viewport={"width": width, "height": 700})
        page.on("console", lambda message: seen["errors"].append(message.text))
        page.on("pageerror", lambda error: seen["errors"].append(error.stack))
        page.on("request", lambda request: seen["requests"].append(request.url))
        page.goto(report)
        seen["opening"] = page.locator("body").inner_text()
        for link in page.locator("nav a").all():
            view = open_view(page, link)
            inspect(page, f"{size} {view}")
            for folder in sys.argv[2:]:
                link.blur()
                page.screenshot(path=f"{folder}/{size}-{view}.png", full_page=True)
            if size == "wide" and not sys.argv[2:]:
                seen["views"][view] = explore(page, view)

seen["requests"] = [url for url in seen["requests"] if url != report]
print(json.dumps(seen))
