/** A group of operations that a backend may lack. */
export type Capability =
  | "events"
  | "info"
  | "documents"
  | "listing"
  | "expiry"
  | "facts"
  | "relationships"
  | "erasure"
  | "drafts"
  | "following";
