"""The officer's day, in a browser."""

import io
import re
from datetime import date

import pytest
from PIL import Image
from playwright.sync_api import expect

from clinic.accounts.roles import LOCAL_USER
from clinic.visits.findings import Outcome
from clinic.visits.history import VisitFilter, list_visits, read_visit
from clinic.visits.second_opinions import decide
from engine.advice import AdviceLibrary
from tests.clinic.scripted import photo, visit_of
from tests.webapp.serving import assert_fits, diagnose, pick

MARKUP = "<img src=x onerror=alert(1)>${1+1}{{2}}"


def recorded(clinic):
    return list_visits(clinic.record, LOCAL_USER, VisitFilter()).visits


def stored_photo(clinic, visit_id, index=0):
    visit = read_visit(clinic.record, LOCAL_USER, visit_id)
    return clinic.record.photos.path(visit.photos[index].sha256).read_bytes()


def test_a_photo_and_one_tap_give_the_verdict_boxes_map_and_advice(page):
    page.goto("/")
    pick(page, photo("rust"))
    assert_fits(page)
    diagnose(page)
    expect(page.get_by_role("heading", level=1)).to_contain_text("common rust")
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("heading", name="What to do today")).to_be_in_viewport()
    picture, box = page.locator(".boxes").bounding_box(), page.locator(".box").bounding_box()
    assert (box["x"] - picture["x"], box["height"]) == pytest.approx(
        (picture["width"] / 4, picture["height"] / 2), abs=1
    )
    expect(page.get_by_alt_text("Plant map")).to_have_js_property("naturalWidth", 64)
    expect(page.locator(".legend")).to_contain_text("Maize (corn)")
    expect(page.locator(".corn-stages")).to_contain_text(
        re.compile("stage 1.*Diseased96%.*stage 2.*rust97%", re.S)
    )
    for words in ("No agronomist has reviewed", "local product label rules", "protective", "pre-harvest"):
        expect(page.locator(".advice")).to_contain_text(words)
    assert_fits(page)

    page.get_by_role("link", name="Next visit").click()
    expect(page.locator(".picked li")).to_have_count(0)
    page.get_by_label("Take a photo").set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": photo("unsure")}
    )
    diagnose(page)
    expect(page.locator(".warning")).to_contain_text("could be Tomato late blight")
    assert not re.search("FRAC|Chemical", page.locator("#lc").text_content())
    page.get_by_label("Add a photo").set_input_files(
        {"name": "b.jpg", "mimeType": "image/jpeg", "buffer": photo("early")}
    )
    expect(page.get_by_role("heading", level=1)).to_have_text("Tomato early blight")
    expect(page.locator(".photo")).to_have_count(2)


def test_a_12_megapixel_photo_is_shrunk_with_its_date_and_position(phone, clinic):
    facts = {"taken": "2025-03-14T09:00:00", "position": (6.5, -1.25)}
    large = photo(size=(4000, 3000), noise=10, orientation=6, **facts)
    tiff = photo(size=(600, 400), noise=2, form="TIFF")
    images = []
    phone.goto("/")
    pick(phone, large, tiff, *(photo(noise=2) for _ in range(4)))
    phone.on("requestfinished", lambda request: request.resource_type == "image" and images.append(request))
    diagnose(phone)
    phone.locator(".photo").last.scroll_into_view_if_needed()
    expect(phone.locator(".photo[open] .boxes img")).to_have_js_property("complete", True)
    phone.wait_for_load_state("networkidle")
    [visit] = recorded(clinic)
    assert (visit.details.seen_on, visit.details.latitude, visit.details.longitude) == (
        date(2025, 3, 14),
        6.5,
        -1.25,
    )
    sent = stored_photo(clinic, visit.id)
    assert Image.open(io.BytesIO(sent)).size == (1200, 1600)
    assert read_visit(clinic.record, LOCAL_USER, visit.id).photos[0].diagnosis.height == 1600
    assert len(sent) < len(large) / 3
    assert stored_photo(clinic, visit.id, 1) == tiff
    assert (
        50_000
        < sum(each.sizes()["responseBodySize"] for each in images if each.url.startswith("http"))
        < 300_000
    )


@pytest.mark.parametrize("form", ["PNG", "WEBP"])
def test_other_formats_keep_their_position_when_shrunk(phone, clinic, form):
    original = photo(size=(2400, 1000), noise=1, position=(6.5, -1.25), form=form)
    phone.goto("/")
    pick(phone, original)
    diagnose(phone)
    [visit] = recorded(clinic)
    assert (Image.open(io.BytesIO(stored_photo(clinic, visit.id))).format, visit.details.latitude) == (
        "JPEG",
        6.5,
    )


def test_a_bad_file_is_named_and_the_rest_stays_in_the_form(phone, clinic):
    whole = photo(size=(2400, 1800), noise=4)
    phone.goto("/")
    pick(phone, photo())
    pick(phone, whole[: len(whole) // 2], name="cut.jpg")
    phone.get_by_role("button", name="Diagnose").click()
    expect(phone.get_by_role("alert")).to_contain_text("cut.jpg: the photo is damaged or cut short")
    phone.get_by_role("button", name="Remove cut.jpg").click()
    diagnose(phone)
    assert len(recorded(clinic)) == 1


def test_a_dropped_connection_loses_nothing(phone, clinic):
    phone.goto("/")
    pick(phone, photo("late"))
    phone.get_by_text("Crop, farm and more optional").click()
    phone.get_by_label("Farm", exact=True).fill("Mensah")
    phone.route("**/api/v1/visits", lambda route: route.abort())
    phone.get_by_role("button", name="Diagnose").click()
    expect(phone.get_by_role("alert")).to_contain_text("Your photos and details are kept")
    phone.unroute("**/api/v1/visits")
    phone.reload()
    expect(phone.locator(".picked li")).to_have_count(1)
    expect(phone.locator(".chips")).to_contain_text("Farm: Mensah")

    phone.context.set_offline(True)
    phone.get_by_role("button", name="Diagnose").click()
    phone.get_by_role("button", name="Send later").click()
    expect(phone.locator(".outbox")).to_contain_text("kept on this phone")
    expect(phone.locator(".picked li")).to_have_count(0)
    phone.get_by_role("link", name="History").click()
    expect(phone.locator(".toast")).to_contain_text("No connection")
    assert recorded(clinic) == []
    phone.context.set_offline(False)
    expect(phone.locator(".outbox")).to_contain_text("The result is urgent")
    phone.get_by_role("link", name="Open the result").click()
    expect(phone.locator(".verdict")).to_contain_text("late blight")
    assert [visit.details.farm for visit in recorded(clinic)] == ["Mensah"]


def test_carried_values_show_and_typed_markup_stays_text(phone, clinic):
    visit_of(clinic, LOCAL_USER, farm=f"'{MARKUP}", district="Ho", crop="tomato")
    phone.context.grant_permissions(["geolocation"])
    phone.context.set_geolocation({"latitude": 6.6, "longitude": 0.47})
    phone.goto("/")
    expect(phone.locator(".chip.carried")).to_have_text([re.compile("District: Ho.*from last visit")])
    phone.get_by_role("button", name="Same farm as last visit").click()
    expect(phone.locator(".chip.carried")).to_have_count(3)
    phone.get_by_role("button", name="Clear district").click()
    phone.get_by_text("Crop, farm and more optional").click()
    phone.get_by_label("Notes").fill(MARKUP)
    phone.get_by_role("button", name="Use my location").click()
    expect(phone.get_by_label("Longitude", exact=True)).to_have_value("0.470000")
    pick(phone, photo(), name=f"{MARKUP}.jpg")
    assert_fits(phone)
    diagnose(phone)
    details = recorded(clinic)[0].details
    assert (details.district, details.crop, details.latitude, details.notes) == (None, "tomato", 6.6, MARKUP)
    expect(phone.locator(".facts")).to_contain_text(MARKUP)
    expect(phone.locator(".photo summary")).to_contain_text(f"{MARKUP}.jpg")
    assert_fits(phone)
    for address in ("/history", "/visits/2/sheet"):
        phone.goto(address)
        expect(phone.get_by_text(MARKUP).first).to_be_visible()
        expect(phone.locator("img[src=x]")).to_have_count(0)


def test_history_is_searched_paged_corrected_and_deleted(page, clinic):
    for number in range(4):
        visit_of(clinic, LOCAL_USER, "late" if number else "unsure", farm=f"Farm{number}")
    rows = page.locator(".visit-row")
    page.goto("/history?limit=3")
    expect(rows).to_have_count(3)
    assert_fits(page)
    page.get_by_role("link", name="Older").click()
    expect(rows).to_contain_text(["Farm0"])
    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Status").select_option("diagnosed")
    page.get_by_label("Search").fill("farm2")
    page.get_by_role("button", name="Apply filters").click()
    expect(rows).to_have_text([re.compile("Farm2")])
    rows.click()
    expect(page.locator(".verdict")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("farm2")
    rows.click()

    page.get_by_text("Correct the details").click()
    page.get_by_label("Plants affected").fill("9")
    page.get_by_label("Plants examined").fill("5")
    page.get_by_role("button", name="Save details").click()
    expect(page.locator(".toast")).to_have_text("More plants are affected than were examined.")
    page.get_by_label("Plants examined").fill("50")
    page.get_by_role("button", name="Save details").click()
    expect(page.locator(".facts")).to_contain_text(re.compile(r"Farm2.*affected9.*examined50", re.S))
    page.get_by_text("Delete this visit").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(rows).to_contain_text(["Farm3", "Farm1", "Farm0"])
    expect(rows).to_have_count(3)


def test_the_farmers_sheet_is_one_page_even_for_the_longest_advice(phone, clinic):
    longest = sorted(
        clinic.advice.all(),
        key=lambda advice: -len(advice.model_dump_json(exclude={"sources", "look_alikes"})),
    )
    visit = visit_of(clinic, LOCAL_USER, "unsure", farm="Mensah")
    phone.goto(f"/visits/{visit.id}/sheet")
    assert "FRAC" not in phone.content()
    assert_fits(phone)
    for advice in longest[:3]:
        decide(clinic, LOCAL_USER, visit.id, Outcome.LABEL, advice.label)
        phone.reload()
        expect(phone.locator(".safety")).to_contain_text("pre-harvest")
        assert len(re.findall(rb"/Type /Page\b", phone.pdf(format="A4"))) == 1
    with phone.expect_download() as download:
        phone.get_by_role("link", name="Save as a file").click()
    assert "data:image/jpeg" in download.value.path().read_text()


def test_the_library_shows_a_services_own_advice(phone, clinic, tmp_path):
    (tmp_path / "corn-common_rust.toml").write_text(
        'name = "Rouille du maïs"\nsummary = "Pustules."\nurgency = "routine"\nlanguage = "fr"\n'
        'reviewer = "A. Diallo"\nchemical = ["Triazoles."]',
        encoding="utf-8",
    )
    clinic.advice = AdviceLibrary(tmp_path)
    phone.goto("/library")
    phone.get_by_label("Search").fill("rouille")
    phone.get_by_role("button", name="Search").click()
    expect(phone.locator(".shelves a")).to_have_text(["Rouille du maïs"])
    phone.locator(".shelves a").click()
    expect(phone.locator(".advice")).to_contain_text("Reviewed by A. Diallo")
    expect(phone.locator(".chemical [lang=fr]")).to_have_text("Triazoles.")
    expect(phone.locator(".chemical")).to_contain_text("pre-harvest")
    assert_fits(phone)


def test_a_folder_is_imported_in_the_browser_once(phone, clinic, tmp_path):
    folder, sheet = tmp_path / "day", tmp_path / "visits.csv"
    (folder / "north").mkdir(parents=True)
    for name, content in {
        "north/1.jpg": photo(),
        "north/2.JPG": photo(),
        "3.jpg": photo("rust"),
        "bad.jpg": b"no",
        "x.txt": b"no",
    }.items():
        (folder / name).write_bytes(content)
    sheet.write_text("Photo;Farm;Date\nnorth;Mensah;03/04/2025\n")
    phone.goto("/import")
    phone.get_by_text("Sheet and details").click()
    phone.get_by_label("Sheet (CSV or xlsx)").set_input_files(sheet)
    phone.get_by_label("Choose a folder").set_input_files(folder)
    phone.get_by_role("button", name="Import").click()
    expect(phone.get_by_role("alert")).to_contain_text(
        "row 2: '03/04/2025' may have the day or the month first"
    )
    phone.get_by_label("03/04/2026 means").select_option("day-first")
    phone.get_by_role("button", name="Import").click()
    expect(phone.locator("#lc").get_by_role("status")).to_have_text(
        "Done. Visits: 2. New photos: 3. Already recorded: 0."
    )
    expect(phone.locator(".skipped li")).to_contain_text(["bad.jpg: the file is not a JPEG"])
    expect(phone.locator(".imported li")).to_contain_text(["3 Apr 2025 · Mensah", "rust"])
    expect(phone.locator(".imported .urgent")).to_have_count(1)
    assert_fits(phone)
    phone.get_by_label("Choose a folder").set_input_files(folder)
    phone.get_by_role("button", name="Import").click()
    expect(phone.locator("#lc").get_by_role("status")).to_have_text(
        "Done. Visits: 0. New photos: 0. Already recorded: 3."
    )
    assert not list((clinic.record.settings.home / "incoming").glob("*/*"))
