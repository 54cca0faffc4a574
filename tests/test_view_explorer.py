"""The explorer, and the pictures as a real browser lays them out."""

import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

import synmt
from synmt.view.explorer import create_app, create_server

SHORT = "he adores listening to music"
LONG = (
    "the teacher who teaches music gave my friend a new camera when she came "
    "and we went to the sea by bus with the doctor"
)
AWKWARD = '<script>document.title="run"</script> "]; <img/src=x> &amp; {{7*7}}'

# The labels that overlap another or leave the picture.
MISPLACED = """() => {
  const frame = document.querySelector("svg").getBoundingClientRect();
  const texts = [...document.querySelectorAll("text")];
  const boxes = texts.map((text) => text.getBoundingClientRect());
  const upright = (i) => !texts[i].hasAttribute("transform");
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.35 * Math.min(a.height, b.height);
  return texts.filter((_, i) => {
    const box = boxes[i];
    if (box.left < frame.left || box.right > frame.right) return true;
    if (box.top < frame.top || box.bottom > frame.bottom) return true;
    return upright(i) && boxes.some((other, j) => j < i && upright(j) && overlap(box, other));
  }).map((text) => text.textContent);
}"""


@pytest.fixture(scope="module")
def model(trained):
    return trained("tree-to-tree", strict=True)


@pytest.fixture(scope="module")
def client(model):
    return create_app(model).test_client()


@pytest.fixture(scope="module")
def server(model):
    synmt.decode_nbest(model, SHORT)  # Kernels compile for longer than a browser waits.
    model.rules("to", reorders=True).summary()
    with create_server(create_app(model), 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def url(server):
    return f"http://127.0.0.1:{server.port}/"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, url):
    """A tab, in which any script error or outside request fails the test."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.url.startswith((url, "file:", "data:")) or faults.append(r.url))
    yield page
    page.close()
    assert not faults


def word(page, text):
    return page.locator("#trees [data-id]").filter(has=page.get_by_text(text, exact=True))


def test_it_answers_only_to_this_machine(server, client):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    assert client.get("/", headers={"Host": "localhost:1234"}).status_code == 200
    for path in ("/", "/rules", "/static/style.css"):
        assert client.get(path, headers={"Host": "elsewhere.invalid"}).status_code == 400


def test_a_port_in_use(server, model):
    with pytest.raises(synmt.InputError, match=f"cannot listen on port {server.port}"):
        synmt.explore(model, port=server.port, browser=False)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/?q=he&rank=99", "the rank must be"),
        ("/?q=he&step=x", "step must be a number"),
        ("/?q=(S (NP he)", "the sentence, line 1"),
        ("/?q=" + "he+" * 201, "at most 200 words"),
        ("/rules?page=0", "at least 1"),
        ("/rules?sort=<b>", "cannot sort by &#39;&lt;b&gt;&#39;"),
    ],
)
def test_a_bad_request_is_explained(client, path, message):
    response = client.get(path)
    assert response.status_code == 400
    assert message in response.text


@pytest.mark.parametrize("style", ["hiero", "phrase", "word"])
def test_every_step_has_a_page(trained, style):
    client = create_app(model := trained(style)).test_client()
    sentence = f"{SHORT} zzz"
    for step in synmt.explain(model, sentence).steps:
        assert (
            'id="rule"' in client.get("/", query_string={"q": sentence, "step": step.number}).text
        )
    assert client.get(f"/rules/{len(model.table) - 1}").status_code == 200
    assert client.get(f"/rules/{len(model.table)}").status_code == 404


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_serves_until_interrupted():
    grammar = Path(__file__).parents[1] / "grammars" / "listening.scfg"
    command = [sys.executable, "-m", "synmt", "explore", grammar, "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert "daisuki" in urlopen(f"{address}?q={SHORT.replace(' ', '+')}").read().decode()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_typing_pointing_and_clicking(page, url, model):
    why = synmt.explain(model, SHORT)
    page.goto(url)
    page.keyboard.type(SHORT)
    expect(page.locator("#alternatives a")).to_have_text(list(map(str, why.alternatives)))

    word(page, "music").hover()
    expect(page.locator("#trees .lit text")).to_have_text(["music", "ongaku"])
    page.locator("#trees [data-id='source:node0']").hover()
    expect(page.locator("#trees [data-id='target:node0']")).to_have_class("lit")

    word(page, "music").click()
    rule = next(step.rule for step in why.steps if "music" in step.rule.source)
    for _ in range(2):  # The URL holds the view.
        expect(page.locator("#rule h2")).to_have_text(str(rule))
        expect(page.locator("#examples")).to_contain_text(" ".join(model.examples(rule)[0].source))
        expect(page.locator("#competitors [aria-current]")).to_contain_text(str(rule))
        page.reload()

    page.locator("#alternatives a").nth(1).click()
    expect(page.locator("#alternatives [aria-current] a")).to_have_text(str(why.alternatives[1]))
    expect(page.locator("#verdict")).to_contain_text("Translation 2")


def test_by_keyboard_alone(page, url, model):
    why = synmt.explain(model, SHORT)
    page.goto(f"{url}?q={SHORT}")
    expect(page.get_by_label("Sentence")).to_be_focused()
    for _ in range(len(why.alternatives) + 2):
        page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#trees [data-id='target:node0']")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#rule h2")).to_have_text(str(why.steps[0].rule))
    page.wait_for_load_state()
    page.keyboard.press("/")
    expect(page.get_by_label("Sentence")).to_be_focused()


def test_searching_the_rules(page, url, model):
    found = model.rules("the", reorders=True)
    page.goto(f"{url}rules")
    page.get_by_label("Source words").fill("the")
    page.get_by_label("Reorders").select_option("yes")
    expect(page.locator("#found")).to_have_text(f"{len(found):,} rules")
    page.get_by_text("Next").click()
    page.get_by_role("link", name=str(found[20]), exact=True).click()
    expect(page.locator("#rule h2")).to_have_text(str(found[20]))
    page.go_back()
    page.wait_for_load_state()
    page.get_by_label("Show").select_option("summary")
    expect(page.locator("main")).to_contain_text(found.summary().reorderings[0].name)


def test_awkward_words_stay_text(page, url, model, tmp_path):
    def check():
        for text in AWKWARD.split():
            expect(word(page, text)).to_have_count(2)
        assert page.title() == AWKWARD
        assert page.locator("main script, img").count() == 0

    page.goto(url)
    page.get_by_label("Sentence").fill(AWKWARD)
    check()
    page.reload()
    expect(page.get_by_label("Sentence")).to_have_value(AWKWARD)
    synmt.explain(model, AWKWARD).save(tmp_path / "why.html")
    page.goto((tmp_path / "why.html").as_uri())
    check()
    word(page, '"];').first.hover()
    expect(page.locator("#trees .lit text")).to_have_text(['"];', '"];'])


@pytest.mark.parametrize("sentence", [SHORT, LONG, "彼 は コーヒー を 飲む", "הילד קורא ספר حديد"])
def test_no_label_overlaps_or_is_cut_off(page, model, trained, sentence):
    result = synmt.explain(model, sentence).translation
    kinds = ["trees", "matrix", "chart", "derivation", "forest"]
    pictures = [*map(result.draw, kinds), synmt.decode(trained("phrase"), sentence).draw()]
    pictures += [result.derivation.rules[0].draw(), model.rules("music").draw(), synmt.draw(model)]
    for picture in pictures:
        page.set_content(picture.svg)
        assert page.evaluate(MISPLACED) == []
