// Search. Each word or quoted phrase becomes one pattern for all its spellings, which also marks it.

const bare = text => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").toLowerCase();
const alike = {"'": "'’‘`´ʼ", "-": "\\-‐‑–—", i: "ıİ", l: "ł", o: "ø", d: "đ"};
for (const [first, last] of [[0xc0, 0x52f], [0x1e00, 0x1fff], [0xff10, 0xff5a]]) {
  for (let code = first; code <= last; code++) {
    const letter = String.fromCharCode(code), base = bare(letter);
    if (base.length === 1 && base !== letter.toLowerCase()) alike[base] = (alike[base] ?? "") + letter;
  }
}
const baseOf = Object.fromEntries(Object.entries(alike).flatMap(([base, all]) => [...all].map(own => [own, base])));

function pattern(term) {
  const one = letter => {
    if (letter === "ss" || letter === "ß") return `(?:${one("s")}{2}|ß)`;
    if (/\s/.test(letter)) return "\\s+";
    const base = letter === "\\" ? letter : baseOf[letter] ?? letter, escaped = base.replace(/[\\^$.*+?()[\]{}|/-]/, "\\$&");
    return base in alike ? `(?:[${escaped}${alike[base]}][\\u0300-\\u036f]*)` : escaped;
  };
  return bare(term).match(/ss|\s+|[^]/gu)?.map(one).join("");
}

class Query {
  constructor(typed, earlier) {
    this.typed = typed;
    const terms = [...typed.matchAll(/["“”„]([^"“”„]*)["“”]?|[^\s"“”„]+/g)].map(found => (found[1] ?? found[0]).trim());
    const patterns = terms.map(pattern).filter(Boolean);
    this.marks = patterns.length ? new RegExp(patterns.join("|"), "gi") : null;
    if (!this.marks) return;
    // One more letter can only narrow the search, unless it completes an ß.
    const narrows = earlier?.matches && typed.startsWith(earlier.typed) && !/s$/i.test(earlier.typed);
    const tests = patterns.map(source => new RegExp(source, "i"));
    this.matches = Uint8Array.from(texts, (text, number) =>
      (!narrows || earlier.matches[number]) && tests.every(test => test.test(text)));
  }

  write(element, text) {
    let end = 0;
    element.replaceChildren();
    for (const found of this.marks ? text.matchAll(this.marks) : []) {
      element.append(text.slice(end, found.index));
      add(element, "mark", found[0]).removeAttribute("dir");
      end = found.index + found[0].length;
    }
    element.append(text.slice(end));
  }

  // The part of a long text around its first match.
  excerpt(text, length) {
    if (text.length <= 1.3 * length) return text;
    const match = this.marks ? text.search(this.marks) : 0, start = match < length / 2 ? 0 : match - length / 3;
    return `${start ? "…" : ""}${text.slice(start, start + length)}${start + length < text.length ? "…" : ""}`;
  }
}
