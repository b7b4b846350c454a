// A double click, or Enter pressed twice, acts once. By the second press the page may have changed,
// and another control, or the same button of the next row, may stand where the first one did.

const PAUSE = 500;
const REPEATING = ".pager *, .square"; // these are meant to be pressed again and again

const page = document.documentElement;
let timer = null;
let focused = null; // where a key's press has left the focus

function end() {
  focused = null;
  page.classList.remove("just-pressed");
}

function endSoon() {
  clearTimeout(timer);
  timer = setTimeout(end, PAUSE);
}

// The path is read, since the control's own handler may have taken it out of the page by now.
addEventListener("click", (event) => {
  const control = event.composedPath().find((each) => each.matches?.("button, a"));
  if (!control || control.matches(REPEATING)) return;
  end();
  if (event.detail) {
    page.style.setProperty("--pressed-x", `${event.clientX}px`);
    page.style.setProperty("--pressed-y", `${event.clientY}px`);
    page.classList.add("just-pressed");
  } else {
    focused = document.activeElement;
  }
  endSoon();
});

addEventListener("keydown", (event) => {
  if (event.target !== focused || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  endSoon(); // a key that is held down goes on repeating
});

for (const type of ["input", "focusout"]) addEventListener(type, () => (focused = null));
