"""The Reports page in a real browser. `browsing` fails a test that asks any other host for anything."""

import csv

import pytest
from playwright.sync_api import expect

from clinic.record.home import Record
from clinic.service import Clinic
from reports.simulation.installation import simulate_installation
from tests.clinic.scripted import ScriptedEngine
from tests.reports.bulk import END, add
from tests.reports.ledger import HEALTHY, LATE
from tests.webapp.serving import DESKTOP, PHONE, assert_fits, browsing, serving

CHARTS = {"Attention": 1, "Trends": 4, "Places": 3, "Model": 2}
MARKS = ".cartesianlayer :is(.point, .textpoint, .hm image)"
MARKUP = '<a href="/x">x</a><img src=x onerror=alert(1)></script>%{y}'


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with (
        Record(simulate_installation(tmp_path_factory.mktemp("demo"))) as record,
        serving(Clinic(record, ScriptedEngine())) as address,
    ):
        yield address


def open_view(page, title):
    tab = page.get_by_role("navigation", name="Views").get_by_role("link", name=title)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")


def assert_drawn(page, charts):
    plots = page.locator(".js-plotly-plot:visible")
    expect(plots).to_have_count(charts)
    for index in range(charts):
        expect(plots.nth(index).locator(MARKS).first).to_be_attached()
        assert plots.nth(index).locator(".main-svg").first.bounding_box()["width"] > 300
    assert_fits(page)


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_every_chart_and_map_is_drawn(browser, demo, device):
    with browsing(browser, demo, **device) as page:
        page.goto("/reports")
        expect(page.get_by_text("Simulated data.")).to_be_visible()
        for title, charts in CHARTS.items():
            open_view(page, title)
            assert_drawn(page, charts)
            if title == "Places":
                districts = page.locator(".js-plotly-plot").nth(1)
                expect(districts.locator(".textpoint")).to_have_count(8)
                assert districts.locator(".js-fill").first.bounding_box()["width"] > 20


def test_from_a_filter_to_an_alerts_photos_and_the_downloads(browser, demo, tmp_path):
    with browsing(browser, demo, **DESKTOP) as page:
        page.goto("/reports")
        page.locator("summary", has_text="Filters").click()
        page.locator("select[name=district]").select_option("Lakeside")
        page.get_by_role("button", name="Apply filters").click()
        expect(page.locator("summary", has_text="Filters")).to_contain_text("Lakeside")
        alert = page.locator(".report-alert", has_text="Maize (corn): fall armyworm in Lakeside")
        cases = alert.locator("p").first.inner_text().partition("(")[2].split()[0]

        alert.get_by_role("link", name="Visits and photos").click()
        expect(page.get_by_text(f"1–25 of {cases}")).to_be_visible()  # noqa: RUF001
        expect(page.locator(".visit-row img").first).to_have_js_property("naturalWidth", 128)
        page.locator(".visit-row").first.click()
        expect(page.locator(".verdict")).to_contain_text("Fall armyworm")
        page.go_back()
        page.go_back()

        page.locator("summary", has_text="Download").click()
        for name, path in [("Visits (CSV)", "visits.csv"), ("Report (HTML)", "report.html")]:
            with page.expect_download() as started:
                page.get_by_role("link", name=name).click()
            assert started.value.suggested_filename.startswith("simulated-")
            started.value.save_as(tmp_path / path)
    with (tmp_path / "visits.csv").open(encoding="utf-8-sig") as file:
        assert {(row["data"], row["district"]) for row in csv.DictReader(file)} == {("simulated", "Lakeside")}

    with browsing(browser, tmp_path.as_uri(), offline=True, **DESKTOP) as page:
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.get_by_text("Simulated data.")).to_be_visible()
        # One district makes no district map.
        assert_drawn(page, sum(CHARTS.values()) - 1)


def test_an_empty_clinic_then_bad_dates_and_markup(browser, clinic):
    with serving(clinic) as address, browsing(browser, address, **PHONE) as page:
        page.goto("/reports")
        expect(page.get_by_text("leafclinic demo")).to_be_visible()

        add(clinic.record, 30, HEALTHY, range(12), MARKUP, model=MARKUP)
        add(clinic.record, 20, LATE, district=MARKUP, model=MARKUP)
        page.goto(f"/reports?end={END}")
        expect(page.locator(".report-alert h4").first).to_have_text(f"Tomato: late blight in {MARKUP}")
        open_view(page, "Places")
        expect(page.locator(".ytick").first).to_contain_text('<a href="/x">x</a>')
        assert page.locator(".report-panel :is(img, a[href$=x], .main-svg a)").count() == 0
        assert_fits(page)

        page.locator("summary", has_text="Filters").click()
        page.get_by_label("From").fill("2021-02-01")
        page.get_by_role("button", name="Apply filters").click()
        expect(page.get_by_role("alert")).to_have_text("From: 2021-02-01 is after the last day, 2021-01-10.")
        expect(page.locator(".report-panel:visible")).to_have_count(0)


def test_only_agronomists_and_admins_get_anything(record, client, act_as):
    add(record, 1, LATE, farm="Secret Acres")
    dates = f"end={END}"
    for name, allowed in [(None, False), ("ama", False), ("esi", True), ("yaw", True)]:
        if name:
            act_as(name)
        answers = {
            "gradio_config": client.get("/reports"),
            "Kumasi": client.post("/gradio_api/run/report", json={"data": [dates]}),
            "late blight": client.get(f"/reports/report.html?{dates}"),
            "Secret Acres": client.get(f"/reports/report.csv?{dates}&personal=yes"),
        }
        for text, answer in answers.items():
            assert (answer.is_success, text in answer.text) == (allowed, allowed), (name, text)
        assert client.get("/alert?topic=waiting").is_success == allowed
        assert "Kumasi" not in client.get("/config").text
    assert "Secret Acres" not in client.get(f"/reports/report.csv?{dates}").text
    assert "YYYY-MM-DD" in client.get("/reports/report.csv?end=soon").json()["error"]
