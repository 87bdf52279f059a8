// What luc does inside a page. It runs in an isolated world, which shares the
// page's DOM and none of its variables. It shortens nothing, since secrets are
// looked for afterwards.
() => {
  const maxChars = 1 << 20;
  const refs = new WeakMap();
  const elements = new Map();
  const filled = new WeakSet();

  const buttonTypes = ["submit", "button", "reset", "image"];
  const pickedTypes = ["date", "time", "datetime-local", "month", "week", "color", "range"];
  const roles = ["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "option", "treeitem"];
  const controls = "a[href],button,input,select,textarea,summary";

  const style = (el) => el.ownerDocument.defaultView.getComputedStyle(el);
  const visible = (el) => el.checkVisibility({ visibilityProperty: true, checkVisibilityCSS: true });
  const isField = (el) => ["input", "textarea", "select"].includes(el.localName);
  const isFrame = (el) => ["iframe", "frame", "object", "embed"].includes(el.localName);

  // children follows what is rendered: shadow trees, slots and frames of the same origin.
  function children(el) {
    if (el.contentDocument) return [el.contentDocument.documentElement].filter(Boolean);
    if (isFrame(el) || isField(el)) return [];
    if (el.localName === "details" && !el.open) return el.querySelectorAll(":scope > summary");
    const assigned = el.localName === "slot" ? el.assignedNodes() : [];
    return assigned.length ? assigned : (el.shadowRoot ?? el).childNodes;
  }

  function kindOf(el, css) {
    if (el.localName === "form") return ""; // The names of a form's fields hide its methods.
    const role = el.getAttribute("role");
    if (el.localName === "input") return buttonTypes.includes(el.type) ? "button" : el.type;
    if (isField(el)) return el.localName;
    if (roles.includes(role)) return role;
    if (el.matches("a[href]")) return "link";
    if (el.matches("button,summary")) return "button";
    if (el.isContentEditable && !el.parentElement?.isContentEditable) return "editor";
    const pointed = css.cursor === "pointer" && el.parentElement && style(el.parentElement).cursor !== "pointer";
    return (pointed || el.hasAttribute("onclick")) && !el.control && !el.querySelector(controls) ? "button" : "";
  }

  function nameOf(el) {
    const inner = el.querySelector("[aria-label],[alt],[title]");
    const caption = buttonTypes.includes(el.type) && (el.value || el.alt || el.type);
    const names = isField(el)
      ? [el.labels?.[0]?.innerText, caption, el.placeholder, el.title, el.name]
      : [el.innerText ?? el.textContent, el.title, ...["aria-label", "alt", "title"].map((name) => inner?.getAttribute(name))];
    return [el.getAttribute("aria-label"), ...names].find((name) => typeof name === "string" && name.trim()) ?? "";
  }

  function describe(el, kind) {
    const piece = { kind, name: nameOf(el), ref: refs.get(el), flags: [] };
    const id = el.getAttribute("id") ?? "";
    if (/^[a-z][\w-]{0,23}$/i.test(id) && el.getRootNode() === document && findAll("#" + id).length === 1) piece.id = id;
    if (kind === "link" && el.protocol?.startsWith("http")) {
      piece.href = el.origin === location.origin ? el.pathname + el.search + el.hash : el.href;
    }
    if (el.localName === "select") {
      piece.value = [...el.selectedOptions].map((option) => option.label).join(", ");
      piece.options = [...el.options].slice(0, 100).map((option) => option.label);
    } else if (isField(el) && !["button", "checkbox", "radio"].includes(kind) && el.value) {
      if (kind === "password" || filled.has(el)) piece.flags.push("filled");
      else piece.value = el.value;
    }
    if (el.checked || el.ariaChecked === "true" || el.ariaPressed === "true" || el.ariaSelected === "true") piece.flags.push("checked");
    if (el.matches(":disabled") || el.ariaDisabled === "true") piece.flags.push("disabled");
    return piece;
  }

  // separator returns what parts an element's text from the text around it.
  function separator(el, css) {
    if (css.display === "table-cell" || css.display === "inline-block") return " ";
    const inline = /^(inline|contents)/.test(css.display) && el.localName !== "br";
    return inline ? "" : "\n";
  }

  // snapshot returns the page in order: runs of text, and what can be acted on.
  function snapshot(nextRef) {
    const pieces = [];
    let size = 0;
    const text = (more) => {
      if (pieces.at(-1)?.text === undefined) pieces.push({ text: "" });
      pieces.at(-1).text += more.slice(0, Math.max(0, maxChars - size));
      size += more.length;
    };
    const add = (piece) => {
      size += JSON.stringify(piece).length;
      if (size <= maxChars) pieces.push(piece);
    };
    function walk(el) {
      const css = style(el);
      if (css.display !== "contents" && !el.checkVisibility()) return;
      const shown = css.visibility === "visible";
      const edge = separator(el, css);
      const kind = shown && kindOf(el, css);
      text(edge);
      if (/^h[1-6]$/.test(el.localName)) text("#".repeat(el.localName[1]) + " ");
      if (kind) {
        if (!refs.has(el)) refs.set(el, nextRef++);
        elements.set(refs.get(el), new WeakRef(el));
        add(describe(el, kind));
      } else if (shown && el.localName === "img" && el.alt) {
        add({ kind: "image", name: el.alt });
      } else if (shown && isFrame(el) && !el.contentDocument) {
        add({ kind: "frame", name: el.title, href: el.src });
      }
      for (const child of kind && !el.querySelector(controls) ? [] : children(el)) {
        if (size > maxChars) break;
        if (child.nodeType === Node.ELEMENT_NODE) {
          walk(child);
        } else if (child.nodeType === Node.TEXT_NODE && shown) {
          const keepsSpaces = /^(pre|break)/.test(css.whiteSpace);
          text(keepsSpaces ? child.data : child.data.replace(/\s+/g, " "));
        }
      }
      text(edge);
    }
    if (document.documentElement) walk(document.documentElement);
    return { url: location.href, title: document.title.slice(0, maxChars), pieces, nextRef, cut: size > maxChars };
  }

  // offset returns where the frame that holds a node starts in the window.
  function offset(node) {
    const frame = node.ownerDocument.defaultView.frameElement;
    if (!frame) return { x: 0, y: 0 };
    const outer = offset(frame);
    const box = frame.getBoundingClientRect();
    const css = style(frame);
    return {
      x: outer.x + box.x + frame.clientLeft + parseFloat(css.paddingLeft),
      y: outer.y + box.y + frame.clientTop + parseFloat(css.paddingTop),
    };
  }

  // textRuns returns the page's text with the boxes in which it stands. What the
  // login handler has filled and what cannot be read is marked as hidden.
  function textRuns() {
    const runs = [];
    const add = (node, shape, text, hidden) => {
      const { x, y } = offset(node);
      const boxes = [...shape.getClientRects()].map((r) => [r.left + x, r.top + y, r.right + x, r.bottom + y].map(Math.round));
      const seen = boxes.filter(([left, top, right, bottom]) => right > 0 && bottom > 0 && left < innerWidth && top < innerHeight);
      if (seen.length) runs.push({ text, hidden, boxes: seen });
    };
    (function walk(el) {
      const drawn = ["::before", "::after"]
        .map((pseudo) => getComputedStyle(el, pseudo).content)
        .filter((content) => content.includes('"'));
      const own = isField(el) ? [el.value, el.placeholder, el.textContent] : [el.localName === "img" && el.alt];
      const text = [...own, ...drawn].filter(Boolean).join("\n");
      const hidden = filled.has(el) || (isFrame(el) && !el.contentDocument);
      if (text || hidden) add(el, el, text, hidden);
      for (const child of children(el)) {
        if (child.nodeType === Node.ELEMENT_NODE) walk(child);
        if (child.nodeType !== Node.TEXT_NODE) continue;
        const range = child.ownerDocument.createRange();
        range.selectNodeContents(child);
        add(child, range, child.data, false);
      }
    })(document.documentElement);
    return runs;
  }

  // findAll returns the elements that a CSS selector, or a reference such as @12, stands for.
  function findAll(selector) {
    if (/^@\d+$/.test(selector)) {
      const el = elements.get(Number(selector.slice(1)))?.deref();
      return el?.isConnected && el.ownerDocument.defaultView ? [el] : [];
    }
    try {
      return [...document.querySelectorAll(selector)];
    } catch {
      throw `${selector} is neither a CSS selector nor one from a snapshot, such as @12`;
    }
  }

  // findOne returns the single visible, enabled element of a selector, or throws.
  function findOne(selector) {
    const found = findAll(selector);
    const shown = found.filter(visible);
    if (!found.length) throw `nothing matches ${selector}; take a new snapshot`;
    if (!shown.length) throw `${selector} is hidden`;
    if (shown.length > 1) throw `${selector} matches ${shown.length} elements; use the selector that the snapshot gives`;
    if (shown[0].matches(":disabled")) throw `${selector} is disabled`;
    return shown[0];
  }

  // clickPoint brings an element into view, and returns the point at which to click it.
  function clickPoint(selector) {
    const el = findOne(selector);
    const link = el.closest("a[href]");
    if (link?.protocol && !/^(https?|javascript):$/.test(link.protocol)) {
      throw `${selector} is a ${link.protocol} link; the browser opens only http and https`;
    }
    if (el.form?.target === "_blank") el.form.target = "_self"; // There is only one tab.
    el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    let hit;
    for (const part of [el, ...(el.labels ?? []), ...el.children]) {
      for (const box of part.getClientRects()) {
        const x = box.x + box.width / 2;
        const y = box.y + box.height / 2;
        hit = el.getRootNode().elementFromPoint(x, y);
        const hitsLabel = hit?.closest("label")?.control === el;
        const hitsSlot = hit?.assignedSlot && el.contains(hit.assignedSlot);
        if (el.contains(hit) || hitsLabel || hitsSlot) return { x: x + offset(el).x, y: y + offset(el).y };
      }
    }
    throw hit ? `${selector} is covered by a <${hit.localName}>; close that first` : `${selector} cannot be brought into view`;
  }

  // type replaces what a field holds. Unlike key presses, this reaches no other
  // document if the focus moves or the page is left meanwhile.
  function type(selector, text, secret) {
    const el = findOne(selector);
    const set = (value) => {
      el.value = value;
      for (const name of ["input", "change"]) el.dispatchEvent(new Event(name, { bubbles: true }));
    };
    const takesText = el.isContentEditable || (isField(el) && ![...buttonTypes, "checkbox", "radio", "file"].includes(el.type));
    if (!takesText || el.readOnly) throw `${selector} takes no text`;
    if (secret && el.ownerDocument !== document) throw `${selector} is in a frame`;
    if (secret) filled.add(el);
    el.focus();
    if (el.localName === "select") {
      const isWanted = (name) => name.trim().toLowerCase() === text.trim().toLowerCase();
      const option = [...el.options].find((o) => isWanted(o.label) || isWanted(o.value));
      if (!option) throw `${selector} has no such option`;
      return set(option.value);
    }
    if (pickedTypes.includes(el.type)) {
      set(text);
      if (text && !el.value) throw `${selector} takes a ${el.type} as HTML writes it, such as 2031-12-24 or 18:30`;
      return;
    }
    if (el.isContentEditable) el.ownerDocument.getSelection().selectAllChildren(el);
    else el.select();
    if (!el.getRootNode().activeElement?.contains(el)) throw `${selector} does not take the focus`;
    el.ownerDocument.execCommand(text ? "insertText" : "delete", false, text);
  }

  return {
    snapshot, textRuns, clickPoint, type,
    missing: (selectors) => selectors.filter((selector) => !findAll(selector).some(visible)),
    nextTask: () => new Promise((resolve) => setTimeout(resolve)),
  };
}
