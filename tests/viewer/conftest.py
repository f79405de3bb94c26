import pytest

from support import browser


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if not browser.installed():
        pytest.skip("Chromium is not installed: scripts/setup test adds it")
    started = browser.Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def show(clwhy, chromium):
    """Opens the page of `clwhy report WORDS`. It must make no request, and log no error."""
    def check():
        assert chromium.errors == []
        assert [url for url in chromium.requests if url not in (page.as_uri(), "data:,")] == []

    def open_report(*words, **options):
        clwhy("report", *words, "--html", page)
        chromium.open(page, **options)
        check()
        return chromium

    page = clwhy.folder / "report.html"
    yield open_report
    check()
