export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number>;

function nodes(child: Child): (Node | string)[] {
  return Array.isArray(child) ? child.flatMap(nodes) : child ? [child] : [];
}

/** Strings become text nodes, never markup: this is the only way in which text reaches the page. */
export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...nodes(children));
}

export function withAttributes<Type extends Element>(target: Type, attributes: Attributes): Type {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
  return target;
}

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, children);
  return element;
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  const element = withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  fill(element, children);
  return element;
}

export function icon(path: string): SVGElement {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: path }));
}

export function button(className: string, content: Child, action: () => void, name = ""): HTMLButtonElement {
  const element = el("button", className, content);
  element.addEventListener("click", action);
  return name ? withAttributes(element, { title: name, "aria-label": name }) : element;
}

export function section(id: string, title: string, remark: Child, ...children: Child[]): HTMLElement {
  const heading = el("div", "heading", el("h2", "", title), remark && el("p", "muted", remark));
  return withAttributes(el("section", "", heading, children), { id });
}

/** Gives the element this share of its parent's width. */
export function sized<Type extends HTMLElement>(element: Type, share: number): Type {
  element.style.width = `${100 * Math.min(1, Math.max(0, share))}%`;
  return element;
}
