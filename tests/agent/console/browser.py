"""Headless Chromium, with the few moves that the tests make."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By

from tests.waiting import wait_for

_QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return self.driver.execute_script(f"{script}.map(e => e.innerText)", selector)

    def see(self, selector, text=""):
        try:
            wait_for(
                lambda: any(text in found for found in self.texts(selector)), what=f"{text!r} in {selector}"
            )
        except AssertionError as error:
            error.add_note(f"{self.texts('body')} {self.driver.get_log('browser')}")
            raise

    def click(self, selector):
        def clicked():
            try:
                self.driver.find_element(By.CSS_SELECTOR, selector).click()
            except StaleElementReferenceException:  # redrawn between finding and clicking
                return False
            return True

        self.see(selector)
        self._await_idle()
        wait_for(clicked)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def visit(self, view):
        self.click(f"nav a[href='#{view}']")
        self.see(f"#{view}")

    def sign_in(self, address, token):
        self.driver.get(f"{address}/healthz")
        self.run("sessionStorage.clear(); sessionStorage.setItem('token', arguments[0])", token)
        self.driver.get(address)
        self.see("#sign-out")

    @contextmanager
    def on_a_phone(self):
        size = {"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": True}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

    def middle(self, selector):
        box = self.run("return document.querySelector(arguments[0]).getBoundingClientRect()", selector)
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def tap(self, point):
        for kind, points in ("touchStart", [point]), ("touchEnd", []):
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def type(self, selector, text):
        self.see(selector)
        field = self.driver.find_element(By.CSS_SELECTOR, selector)
        field.clear()
        field.send_keys(text)

    def press(self, key):
        self._await_idle()
        webdriver.ActionChains(self.driver).send_keys(key).perform()

    def _await_idle(self):
        wait_for(lambda: not self.texts("[aria-busy=true]"))


@contextmanager
def chromium():
    browser, driver = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (browser and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for flag in [*_QUIET.split(), "disable-sync", "window-size=1200,900"]:
        options.add_argument(f"--{flag}")
    options.accept_insecure_certs = True  # the tests' own TLS proxy
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield Page(running)
