"""Using the Train page as a person would."""

from playwright.sync_api import expect

from leafapp.model import file as model_file
from tests.browser.checks import downloaded
from tests.helpers import KINDS, unseen

_STORED = """async () => {
  const { shelf } = await import(new URL("browser/store.js", location.href));
  return (await shelf("training").keys()).filter((key) => key.startsWith("file:")).length;
}"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def card(page):
    return page.locator("[data-variety]:visible")


def tiles(page, state=""):
    return card(page).locator(f".tiles .button{state}")


def hand(place, label, files):
    payload = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    place.locator("label.button", has_text=label).locator("input").set_input_files(payload)


def without_hybrid(page):
    page.get_by_text("Settings", exact=True).tap()
    page.get_by_label("Train the best methods too").uncheck()
    page.get_by_text("Settings", exact=True).tap()
    return page


def add_variety(page, name):
    page.get_by_label("Name of a new variety").fill(name)
    button(page, "Add").tap()
    expect(card(page)).to_have_attribute("aria-label", name)


def pick(page, name):
    page.get_by_role("radio", name=name).check()
    expect(card(page)).to_have_attribute("aria-label", name)


def shoot(page, kind, number):
    hand(card(page), "Take a photo", {"image.jpg": unseen(KINDS[kind], number)})


def collect(page, count=3, **kinds):
    for name, kind in kinds.items():
        add_variety(page, name)
        hand(card(page), "Add from gallery", {f"{name}-{n}.jpg": unseen(KINDS[kind], n) for n in range(count)})
        expect(card(page)).to_contain_text(f"will be used: {count}.")


def field(page, label):
    if not card(page).locator("details[open]").count():
        card(page).get_by_text("Names, note and marks").tap()
    return card(page).get_by_label(label)


def finished(page, name="my-leaves"):
    """The model on the screen, from its download."""
    expect(page.get_by_text(f"{name} is ready")).to_be_visible(timeout=300_000)
    return model_file.loads(downloaded(page, button(page, "Download the model")), f"{name}.leafapp")


def train(page, name="my-leaves"):
    button(page, "Train the model").tap()
    return finished(page, name)


def stored_files(page):
    return page.evaluate(_STORED)
