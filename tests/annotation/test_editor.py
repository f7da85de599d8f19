"""From the officer's phone to Label Studio's own editor and back, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from annotation.sync.rounds import sync
from clinic.accounts.roles import LOCAL_USER
from clinic.visits.history import read_visit
from tests.annotation.studio import PASSWORD, verdict
from tests.clinic.scripted import EARLY, LATE, ScriptedEngine, photo, visit_of
from tests.webapp.serving import (
    DESKTOP,
    PHONE,
    assert_fits,
    browsing,
    chromium,
    diagnose,
    pick,
    serving,
    sign_in,
)

NEW_LABEL = "tomato-fusarium_wilt"


class RetrainedEngine(ScriptedEngine):
    version = "scripted-2"
    labels = (*ScriptedEngine.labels, NEW_LABEL)

    def diagnose(self, *arguments, **options):
        return super().diagnose(*arguments, **options).model_copy(update={"model": self.version})


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def address(clinic):
    with serving(clinic) as address:
        yield address


@pytest.fixture
def editor(browser, server):
    """Label Studio's pages break their own content policy, so only their requests are watched."""
    with browser.new_context(base_url=server.url, **DESKTOP) as context:
        asked = []
        context.on("request", lambda request: asked.append(request.url))
        yield context.new_page()
    assert [url for url in asked if not url.startswith((f"{server.url}/", "blob:", "data:"))] == []


def await_task(editor, text):
    expect(editor.get_by_role("heading", name=text)).to_be_visible()
    expect(editor.get_by_role("treeitem")).to_have_text(re.compile("Tomato: early blight"))


def choose(editor, name):
    editor.locator(".lsf-choices").get_by_test_id("select-trigger").click()
    editor.get_by_role("dialog").get_by_text(name, exact=True).click()


def submit(editor):
    with editor.expect_response(lambda answer: "/annotations" in answer.url and answer.status == 201):
        editor.get_by_role("button", name="Submit current annotation").click()


def drag(editor, start, end):
    """Points are shares of the photo."""
    area = editor.locator(".konvajs-content").bounding_box()
    first, last = ((area["x"] + x * area["width"], area["y"] + y * area["height"]) for x, y in (start, end))
    editor.mouse.move(*first)
    editor.mouse.down()
    editor.mouse.move(*last, steps=5)
    editor.mouse.up()


def test_an_invited_annotator_corrects_a_box_and_the_officer_sees_it(clinic, abena, editor, browser, address):
    with browsing(browser, address, **PHONE) as phone:
        phone.goto("/")
        pick(phone, photo("unsure"))
        diagnose(phone)
        expect(phone.locator(".verdict")).to_contain_text("Not sure")
        sync(clinic)
        clinic.engine = RetrainedEngine()
        later = [visit_of(clinic, LOCAL_USER, "unsure", notes=notes) for notes in ("<b>Wilting</b>", "Holes")]
        sync(clinic)
        assert [task["data"]["model"] for task in abena.tasks()] == ["scripted-1", "scripted-2", "scripted-2"]

        phone.goto("/review")
        editor.goto(phone.get_by_label("Send them this link").get_attribute("value"))
        editor.fill("#email", "chidi@example.org")
        editor.fill("#password", PASSWORD)
        editor.get_by_role("button", name="Create Account").click()
        editor.get_by_text("Leafclinic: review").first.wait_for()
        editor.goto(phone.get_by_role("link", name="Open Label Studio").get_attribute("href"))
        editor.get_by_role("button", name="Label All Tasks").click()
        expect(editor.get_by_text("a farmer may spray on its word")).to_be_visible()
        editor.keyboard.press("Escape")
        await_task(editor, "Crop: not given")
        editor.get_by_role("treeitem").click()
        expect(editor.get_by_role("button", name="Delete selected region")).to_be_visible()
        drag(editor, (0.5, 0.5), (0.65, 0.6))
        choose(editor, "Tomato: late blight")
        submit(editor)

        # The new model's tasks show their boxes too, and the form has its new label.
        await_task(editor, "Notes: <b>Wilting</b>")
        editor.keyboard.type("1a")  # stray keys choose nothing
        editor.get_by_role("button", name="Submit current annotation").click()
        expect(editor.get_by_text("Choose your verdict first")).to_be_visible()
        editor.get_by_role("button", name="OK", exact=True).click()
        choose(editor, "Tomato: fusarium wilt")
        submit(editor)
        await_task(editor, "Notes: Holes")
        choose(editor, "Another problem")
        editor.get_by_placeholder("Name it in a few words").fill("Hail damage")
        submit(editor)

        phone.get_by_role("button", name="Sync now").click()
        expect(phone.locator(".toast")).to_contain_text("Answers new or changed: 3")
        assert_fits(phone)
        phone.goto("/visit?id=1")
        expect(phone.locator(".verdict")).to_contain_text(
            re.compile("Tomato late blight.*by a reviewer", re.S)
        )
        expect(phone.locator(".notice")).to_contain_text("Diagnosis changed")
        expect(phone.locator(".advice")).to_contain_text("Chemical")
        expect(phone.locator(".reviews")).to_contain_text("chidi@example.org found: Tomato late blight")
        expect(phone.locator(".reviewed .box")).to_have_text("Late blight")
        assert_fits(phone)
        [corrected] = read_visit(clinic.record, LOCAL_USER, 1).photos[0].reviews[0].boxes
        assert (corrected.label, corrected.xyxy) == (LATE, pytest.approx((160, 105, 360, 255), abs=5))
        for visit, name in zip(later, ("Tomato: fusarium wilt", "Hail damage"), strict=True):
            phone.goto(f"/visit?id={visit.id}")
            expect(phone.locator(".verdict")).to_contain_text(re.compile(f"{name}.*no advice yet", re.S))
            assert "no advice yet" in phone.request.get(f"/visits/{visit.id}/sheet").text()


def test_an_agronomist_settles_a_disagreement(clinic, staff, abena, bosco, server, browser, address):
    disputed = visit_of(clinic, staff["ama"], "unsure", district="Ejisu")
    visit_of(clinic, staff["ama"], "strawberry", "strawberry")
    sync(clinic)
    task = abena.tasks()[0]
    abena.answer(task, verdict(EARLY))
    bosco.answer(task, verdict(LATE))
    sync(clinic)
    with browsing(browser, address, **DESKTOP) as page:
        page.goto("/review")
        sign_in(page, "esi")
        page.get_by_role("link", name="Review", exact=True).click()
        page.get_by_role("link", name="With annotators").click()
        links = [f"{server.url}/projects/{abena.project}/data?task={each['id']}" for each in abena.tasks()]
        expect(page.get_by_role("link", name="Task", exact=True).first).to_have_attribute("href", links[1])
        page.get_by_role("link", name="For an agronomist").click()
        page.get_by_role("link", name="Annotators disagree").click()
        expect(page.locator(".reviews")).to_contain_text(re.compile("abena.*early blight.*bosco.*late", re.S))
        expect(page.locator(".reviews a")).to_have_attribute("href", links[0])
        page.get_by_label("Your decision").select_option(label="Agree with the annotator: Tomato late blight")
        page.get_by_role("button", name="Save and tell the officer").click()
        expect(page.locator(".verdict")).to_contain_text("Decided by an agronomist")
        page.get_by_role("link", name="Review", exact=True).click()
        expect(page.get_by_role("link", name="For an agronomist")).to_have_text("0For an agronomist")
    seen = read_visit(clinic.record, staff["ama"], disputed.id)
    assert (seen.verdict.label, seen.needs_review, seen.previous_verdict.status) == (LATE, False, "uncertain")
