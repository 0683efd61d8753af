// Changes a part of the page into new HTML, in place, so that focus, the caret, scrolling and open details stay.

const LEFT_ALONE = ["open", "src"]; // the page's own: which details are open, and the pictures that it has resolved

function copyAttributes(old, fresh) {
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !LEFT_ALONE.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

/** Elements are matched by id, and those without one by their order. */
export function morph(parent, wanted) {
  const key = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = new Map();
  for (const node of parent.childNodes) spare.set(key(node), [...(spare.get(key(node)) ?? []), node]);
  const pairs = [...wanted.childNodes].map((fresh) => [spare.get(key(fresh))?.shift(), fresh]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const [old, fresh] of pairs) {
    const node = old ?? fresh;
    // Moving an element takes its focus away, so text gives way to it.
    while (old?.nodeType === Node.ELEMENT_NODE && next !== old && next?.nodeType === Node.TEXT_NODE) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    if (old?.nodeType === Node.ELEMENT_NODE) {
      copyAttributes(old, fresh);
      morph(old, fresh);
    } else if (old && old.data !== fresh.data) {
      old.data = fresh.data;
    }
  }
}
