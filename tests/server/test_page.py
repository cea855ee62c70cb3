"""The page and the API's documentation, in headless Chromium."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):
    """Opens an address, and fails the test if a script does or if anything comes from outside."""
    faults, pages = [], []

    def open_page(server, path="", **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(server.url) or faults.append(r.url))
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page.goto(server.url + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def say(page, speaker, text):
    page.fill(f"#{speaker} textarea", text)
    page.press(f"#{speaker} textarea", "Enter")


def test_typing_shows_the_translation_its_latency_and_the_fused_candidates(visit, server):
    page = visit(server)
    page.get_by_label("Agent's message").press_sequentially("Where is my Parcel today")

    expect(page.locator("#agent output")).to_have_text("Wo ist mein Paket heute")
    expect(page.locator("#agent .latency")).to_contain_text(" ms")
    expect(page.locator("#agent .doubt")).to_be_hidden()
    expect(page.locator("#sentences del")).to_have_text(["Pakt hüte", "Wer", "hüte"])
    expect(page.locator("#sentences .result mark")).to_have_text(["Wo", "Paket"])
    expect(page.locator("#sentences .result ins")).to_have_text(["heute"])

    page.fill("#agent textarea", "perhaps today")
    expect(page.locator("#agent .doubt")).to_contain_text("Low confidence")


def test_a_chat_by_keyboard_alone(visit, server):
    page = visit(server)
    for speaker, keys in (("agent", "hello"), ("customer", "danke")):
        field = page.locator(f"#{speaker} textarea")
        for _ in range(15):
            if not field.evaluate("field => field === document.activeElement"):
                page.keyboard.press("Tab")
        page.keyboard.type(keys)
        page.keyboard.press("Shift+Enter")
        page.keyboard.type("42\n")
        expect(page.locator(f"#{speaker} .sent")).to_be_visible()

    assert page.locator("#agent .bubble").all_inner_texts() == ["hello\n42", "thanks\n42"]
    assert page.locator("#customer .bubble").all_inner_texts() == ["hallo\n42", "danke\n42"]
    page.locator("#customer .inspect").press("Enter")
    expect(page.locator("#sentences dd.result")).to_have_text(["hallo"])


def test_markup_in_a_message_is_shown_as_text(visit, server):
    markup = '<img src="x" onerror="document.title=1"> <b>42</b> &amp; <script>x()</script>'
    page = visit(server, bypass_csp=True)  # the page must not need its second line of defence

    page.fill("#agent textarea", f"hello {markup}")
    expect(page.locator("#agent output")).to_have_text(f"hallo {markup}")
    page.keyboard.press("Enter")

    expect(page.locator(".bubble")).to_have_text([f"hello {markup}", f"hallo {markup}"])
    expect(page.locator("main :is(img, b, script)")).to_have_count(0)


def test_on_a_phone_the_panes_stack_and_nothing_overflows(visit, server):
    page = visit(server, viewport={"width": 320, "height": 640}, has_touch=True)
    page.tap("#example")
    say(page, "agent", "hello https://example.com/" + "a" * 200)
    expect(page.locator("#customer .message")).to_have_count(5)

    agent, customer = (page.locator(pane).bounding_box() for pane in ("#agent", "#customer"))
    assert customer["y"] >= agent["y"] + agent["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_refused_message_stays_in_its_field_until_it_can_be_sent(visit, guarded):
    page = visit(guarded)
    say(page, "agent", "thanks")
    expect(page.locator("#agent .problem")).to_contain_text("needs an API key")
    expect(page.locator("#agent textarea")).to_have_value("thanks")

    page.get_by_label("API key").fill("first-key")
    page.get_by_label("Customer's language").select_option("French")
    page.click("#agent .send")
    expect(page.locator("#customer .bubble")).to_have_text("merci")


def test_a_message_taken_for_another_language_can_be_sent_all_the_same(visit, server):
    page = visit(server)
    say(page, "agent", "Здравствуйте, где моя посылка, hello")
    expect(page.locator("#agent .problem")).to_contain_text("Russian")

    page.get_by_role("button", name="Send as English").click()
    expect(page.locator("#customer .bubble")).to_have_text("Здравствуйте, где моя посылка, hallo")


def test_the_documentation_can_call_a_route(visit, server):
    route = visit(server, "docs").locator("details", has_text="/conversation")
    route.locator("summary").click()
    route.get_by_role("button", name="Try it").click()

    expect(route.get_by_role("status")).to_contain_text('"translation": "Where is my Parcel?"')
