// Keeps the reader's place while the window slides. Safari has no scroll anchoring of its own.

import { type RefObject, useEffect, useLayoutEffect, useRef } from "react";
import type { View } from "../state/window.js";

/** Within this many pixels of the end, the view stays at the end. */
const END_PX = 40;

interface Handlers {
  /** Called after each scroll and each change, with how many screens are left each way. */
  onPlace: (place: { above: number; below: number; isAtEnd: boolean }) => void;
}

export function useScroller(view: View, { onPlace }: Handlers): RefObject<HTMLDivElement | null> {
  const scroller = useRef<HTMLDivElement>(null);
  const state = useRef({ isAtEnd: true, load: 0, top: 0, anchors: new Map<HTMLElement, number>() });
  const settle = useRef<(hasScrolled: boolean) => void>(undefined);

  useLayoutEffect(() => {
    settle.current = (hasScrolled) => {
      const [element, place] = [scroller.current, state.current];
      if (!element) return;
      const below = () => element.scrollHeight - element.clientHeight - element.scrollTop;
      if (place.load !== view.load.count) {
        const target = element.querySelector(".target");
        const match = target?.querySelector("mark");
        // First the match within its own box, which may scroll too.
        match?.scrollIntoView({ block: "center" });
        target?.scrollIntoView({ block: "start" });
        match?.scrollIntoView({ block: "nearest" });
        Object.assign(place, { load: view.load.count, isAtEnd: !target, top: element.scrollTop });
        place.anchors.clear();
      }
      if (hasScrolled || element.scrollTop < Math.min(place.top, element.scrollTop + below()) - 1)
        place.isAtEnd =
          !view.hasNewer && (below() < END_PX || (place.isAtEnd && element.scrollTop >= place.top));

      const [anchor, was = 0] = [...place.anchors].find(([each]) => each.isConnected) ?? [];
      if (place.isAtEnd) element.scrollTop = element.scrollHeight;
      else if (anchor && anchor.offsetTop !== was)
        element.scrollTop = (hasScrolled ? element.scrollTop : place.top) + anchor.offsetTop - was;

      place.top = element.scrollTop;
      const blocks = [...element.querySelectorAll<HTMLElement>(".block")];
      const first = Math.max(
        blocks.findIndex((each) => each.offsetTop >= place.top),
        0,
      );
      place.anchors = new Map(blocks.slice(first, first + 5).map((each) => [each, each.offsetTop]));
      onPlace({
        above: place.top / element.clientHeight,
        below: below() / element.clientHeight,
        isAtEnd: place.isAtEnd,
      });
    };
    settle.current(false);
  });

  useEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const onScroll = () => settle.current?.(true);
    const sizes = new ResizeObserver(() => settle.current?.(false));
    for (const each of [element, ...element.children]) sizes.observe(each);
    element.addEventListener("scroll", onScroll, { passive: true });
    return () => {
      sizes.disconnect();
      element.removeEventListener("scroll", onScroll);
    };
  }, []);
  return scroller;
}

/** The record that the user is reading, unless they are at the end. A marked one counts while it is in view. */
export function seqInView(): number | undefined {
  const scroller = document.querySelector(".scroller");
  if (!scroller) return undefined;
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  const inView = [...scroller.querySelectorAll<HTMLElement>(".block")].filter(
    ({ offsetTop, offsetHeight }) =>
      offsetTop + offsetHeight > scrollTop + END_PX && offsetTop < scrollTop + clientHeight,
  );
  const isAtEnd = scrollHeight - clientHeight - scrollTop < END_PX;
  const block =
    inView.find(({ classList }) => classList.contains("target")) ??
    (isAtEnd ? undefined : inView[0]);
  return block && Number(block.dataset.seq);
}
