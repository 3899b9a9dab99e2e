import type { Alternatives } from "../conversation/alternatives.js";
import { type Block, blockAt, type Row } from "../conversation/blocks.js";
import { useSignal } from "../state/signal.js";
import { sought, splitAt } from "../state/sought.js";
import { type Act, BlockView, speakerOf } from "./Block.js";

interface Props {
  session: string;
  blocks: Block[];
  /** The record to mark, if it is in the page. */
  target: number | undefined;
  alternatives: Alternatives;
  act: Act;
}

export function Blocks({ session, blocks, target, alternatives, act }: Props) {
  const wanted = useSignal(sought);
  const isSought = ({ item, result }: Block) =>
    splitAt(wanted, JSON.stringify([item, result])).length > 1;
  const marked = target === undefined ? undefined : blockAt(blocks, target, isSought);
  const [speakers, questions] = [blocks.map(speakerOf), questionsOf(blocks)];
  const versions = new Map(
    Array.from(alternatives)
      .filter(([seq]) => seq >= (blocks[0]?.first.seq ?? 0))
      .map(([seq, versions]) => [blockAt(blocks, seq, () => false), versions]),
  );
  return blocks.map((block, index) => (
    <BlockView
      key={block.key}
      session={session}
      block={block}
      isHeaded={
        speakers[index] !== undefined &&
        (speakers[index] !== speakers[index - 1] || isNewPrompt(block, blocks[index - 1]))
      }
      isTarget={block === marked}
      question={questions[index]}
      versions={versions.get(block)}
      act={act}
    />
  ));
}

function isNewPrompt(block: Block, before: Block | undefined): boolean {
  return speakerOf(block) === "user" && block.entry !== before?.entry;
}

/** For each block, the row of the last question up to it. */
function questionsOf(blocks: Block[]): (Row | undefined)[] {
  let question: Row | undefined;
  return blocks.map((block) => (question = speakerOf(block) === "user" ? block.last : question));
}
