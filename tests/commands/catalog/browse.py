"""Uses two catalogs from their files, in headless Chromium or Firefox.

Arguments: the browser, the markup in the item's descriptions, the shop's catalog, and one of 70 contracts.
"""

import contextlib
import os
import shutil
import sys
from pathlib import Path

from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

PHONE = 360


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    for flag in ["--headless", "--no-first-run", *(f"--disable-{it}" for it in quiet)]:
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    # The driver turns updates and telemetry off. With no look-ups, nothing else can call home.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def texts(selector):
    """Of the elements that are shown."""
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].filter(it => it.checkVisibility()).map(it => it.innerText)",
        selector,
    )


def expect(selector, wanted):
    """Waits, as a page may still be loading."""
    with contextlib.suppress(TimeoutException):
        WebDriverWait(browser, 20, 0.05).until(lambda _: texts(selector) == wanted)
    assert texts(selector) == wanted, (selector, texts(selector))


def follow(within, link):
    browser.find_element(By.CSS_SELECTOR, within).find_element(By.LINK_TEXT, link).click()
    WebDriverWait(browser, 20, 0.05).until(lambda _: browser.title.endswith(link))


def box():
    return browser.find_element(By.NAME, "q")


def search(words):
    box().send_keys(Keys.CONTROL, "a")
    box().send_keys(words or Keys.BACKSPACE)
    return texts("#results h3 a")


def a_column_leads_through_a_derived_contract_to_its_consumer():
    browser.get((shop / "index.html").as_uri())
    follow("#tables", "brand")
    follow("#columns", "name")
    expect("h1", ["brand.name"])
    expect("#reached-contracts th[scope=row]", ["item@1", "enriched_item_click@1"])
    expect("#reached-consumers th[scope=row]", ["search", "ranking"])
    follow("#reached-contracts", "enriched_item_click@1")
    expect("#consumers th[scope=row]", ["ranking", "sessions"])
    browser.find_element(By.LINK_TEXT, "item@1.brand_name").click()
    expect("tr:target td div", ["from brand.name", "feeds enriched_item_click@1"])
    expect("#feeds #reached-contracts th[scope=row]", ["enriched_item_click@1"])


def a_search_ranks_and_says_what_matched():
    browser.get((shop / "index.html").as_uri())
    for words, first, reason in [
        ("item@1", ["item@1", "enriched_item_click@1"], "Reads: item@1"),
        ("item", ["item@1", "item"], "Table: item"),
        ("pii", ["cart@1"], "Personal data: customer_email (pii)"),
        ("cartline", ["cart@1"], "Type: CartLine"),
        ("lines.quantity", ["cart@1"], "Field: lines.quantity"),
        ("Discount CHECKOUT", ["cart@1"], "Field: discount_code"),
        ('"brand"."name"', ["brand.name", "enriched_item_click@1", "item@1"], "From column: brand.name"),
        ("checkout", ["cart@1", "item_added_to_cart@1", "item@1"], "Consumer: pricing (team checkout)"),
    ]:
        found = search(words)
        assert found[: len(first)] == first, (words, found)
        assert reason in texts(".match"), (words, texts(".match"))
    assert search("no such thing") == []
    expect("#status", ["Nothing matches."])
    assert search("") == [] and len(texts("#contracts h3")) == 6


def a_search_survives_back():
    browser.get((shop / "index.html").as_uri())
    found = search("brand.name")
    follow("#results", "item@1")
    for step in [browser.back, browser.refresh]:
        step()
        expect("#results h3 a", found)
        assert box().get_property("value") == "brand.name" and texts("#contracts h3") == []
    assert search("pii") == ["cart@1"]
    follow("#results", "cart@1")
    box().send_keys("ranking", Keys.ENTER)
    expect("#results h3 a", ["enriched_item_click@1"])

    browser.get((large / "index.html").as_uri())
    assert len(search("search")) == 50
    browser.find_element(By.ID, "more").click()
    found = texts("#results h3 a")
    assert len(found) == 70
    follow("#results", found[-1])
    browser.back()
    expect("#results h3 a", found)


def markup_stays_text():
    browser.get((shop / "index.html").as_uri())
    assert search("<img") == ["item@1"]
    assert browser.find_elements(By.TAG_NAME, "img") == [] and browser.title != "run"
    follow("#results", "item@1")
    assert sum(markup in text for text in texts(".prose")) == 2
    assert browser.find_elements(By.CSS_SELECTOR, "img, script") == []


def pages_fit_a_phone():
    # A browser's window cannot be as narrow as a frame.
    pages = [*shop.glob("*.v1.html"), shop / "table-item.html", shop / "column-item.id.html"]
    pages += [shop / "index.html", large / "index.html", large / "column-brand.name.html"]
    addresses = [page.as_uri() for page in pages] + [(shop / "index.html").as_uri() + "?q=item"]
    frames = shop / "frames.htm"
    frames.write_text("".join(f'<iframe width="{PHONE}" src="{it}"></iframe>' for it in addresses))
    browser.get(frames.as_uri())
    for place, address in enumerate(addresses):
        browser.switch_to.frame(place)
        browser.execute_script("for (const it of document.querySelectorAll('details')) it.open = true")
        widths = browser.execute_script("const it = document.documentElement; return [it.scrollWidth, it.clientWidth]")
        assert texts("h1") and widths[0] <= widths[1] <= PHONE, (address, widths)
        browser.switch_to.default_content()


def there_is_a_dark_scheme():
    """Only Chromium's driver can switch it."""
    browser.get((shop / "index.html").as_uri())
    colours = set()
    for scheme in ["light", "dark"]:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        colours.add(browser.execute_script("return getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2, colours


name, markup, shop, large = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])
with {"chromium": chromium, "firefox": firefox}[name]() as browser:
    a_column_leads_through_a_derived_contract_to_its_consumer()
    a_search_ranks_and_says_what_matched()
    a_search_survives_back()
    markup_stays_text()
    pages_fit_a_phone()
    if name == "chromium":
        there_is_a_dark_scheme()
        assert browser.get_log("browser") == []
print("passed")
