/**
 * Types for what agents commonly store, in the JSON of the Rust crate's `model`. None is required, and
 * members that they don't name are kept. Times are RFC 3339 text.
 *
 * @module
 */

/** One of these names, or any other. */
type Open<Known extends string> = Known | (string & NonNullable<unknown>);

/** One step of a conversation. Tool calls and questions pair on `id`. */
export type TranscriptEvent =
  | {
      /** The user speaks. */
      type: "user_message";
      /** What they say. */
      text: string;
    }
  | {
      /** The model speaks. */
      type: "assistant_text";
      /** The next piece of what it says. */
      delta: string;
    }
  | {
      /** A tool is called. */
      type: "tool_start";
      /** The call's ID. */
      id: string;
      /** The tool's name. */
      tool: string;
      /** Its arguments. */
      input: unknown;
    }
  | {
      /** A tool reports progress. */
      type: "tool_update";
      /** The call's ID. */
      id: string;
      /** What it reports. */
      output: string;
    }
  | {
      /** A tool has finished. */
      type: "tool_end";
      /** The call's ID. */
      id: string;
      /** Its result. */
      output: string;
    }
  | {
      /** An image is shown. */
      type: "image";
      /** The image, or a reference such as an attachment. */
      image: unknown;
    }
  | {
      /** The agent asks the user. */
      type: "question";
      /** The question's ID. */
      id: string;
      /** What it asks. */
      prompt: string;
      /** The answers that it offers. */
      options: string[];
    }
  | {
      /** The user answers a question. */
      type: "answered";
      /** The question's ID. */
      id: string;
      /** Their answer. */
      answer: string;
    }
  | {
      /** The agent's state changes. */
      type: "status";
      /** Its new state. */
      state: string;
    }
  | {
      /** Tokens were used. */
      type: "usage_delta";
      /** How many, since the last such event. */
      tokens: number;
    }
  | {
      /** Something failed. */
      type: "error";
      /** What, in words. */
      message: string;
    };

/** What a run has used so far. By custom it is the document `metrics`. */
export interface RunMetrics {
  /** The number that the next turn will get. */
  next_turn_id: number;
  /** Tokens sent to the model. */
  total_input_tokens: number;
  /** Tokens that it produced. */
  total_output_tokens: number;
  /** Prompt tokens that a cache served. */
  total_prompt_cache_hit_tokens?: number;
  /** Prompt tokens that it didn't. */
  total_prompt_cache_miss_tokens?: number;
  /** Tool calls made. */
  total_tool_calls: number;
  /** Those of them that failed. */
  total_tool_errors: number;
  /** Calls of the model. */
  total_iterations: number;
  /** Times that the history was compacted. */
  compaction_count: number;
  /** Turns taken. */
  turn_count: number;
  /** Calls that were retried. */
  retry_count: number;
  /** The files that the agent has read, by path. */
  read_file_state: Record<string, FileReadState>;
}

/** A file as the agent last saw it. */
export interface FileReadState {
  /** The text that was read. */
  content: string;
  /** Its time, in milliseconds since the epoch. */
  timestamp_ms: number;
  /** Whether only a part was read. */
  is_partial_view: boolean;
  /** Where that part starts. */
  offset: number | null;
  /** How long it is. */
  limit: number | null;
}

/** What it takes to resume an agent. By custom it is the document `snapshot`. */
export interface AgentSnapshot {
  /** The version of the program that took it. */
  version: string;
  /** The agent. */
  agent_id: string;
  /** When it was taken. */
  timestamp: string;
  /** Where the agent's state machine stood. */
  state_machine: StateMachine | null;
  /** What it remembers of the conversation. */
  memory: {
    /** The messages that are kept whole. */
    messages?: Message[];
    /** A summary of the earlier ones. */
    summary: string | null;
    /** How many that covers. */
    summarized_count?: number;
  };
  /** The agent's own values. */
  context?: Record<string, unknown>;
  /** The agents that it had spawned. */
  spawned_agents?: {
    /** Its ID. */
    id: string;
    /** Its name. */
    name: string;
    /** The specification to spawn it from again. */
    spec_yaml: string;
  }[];
  /** Its persona. */
  persona?: unknown;
  /** Its relationships. */
  relationships?: unknown;
}

/** A message in a snapshot. */
export interface Message {
  /** Who speaks. */
  role: Open<"system" | "user" | "assistant" | "tool" | "function">;
  /** The text. Tool calls and results are JSON inside it. */
  content: string;
  /** The speaker or tool. */
  name?: string;
  /** When it was said. */
  timestamp?: string;
}

/** The state machine in a snapshot. */
export interface StateMachine {
  /** The state that it is in. */
  current_state: string;
  /** The one before. */
  previous_state: string | null;
  /** Turns taken. */
  turn_count: number;
  /** Turns with no change of state. */
  no_transition_count: number;
  /** Its changes so far. */
  history: {
    /** The state that it left. */
    from: string;
    /** The one that it entered. */
    to: string;
    /** Why. */
    reason: string;
    /** When. */
    timestamp: string;
  }[];
}

/** A team member's launch configuration. By custom it is the document `spawn`. */
export interface SpawnConfig {
  /** The member's name. */
  name: string;
  /** The program that runs it. */
  backendType: Open<"claude-code" | "codex" | "gemini-cli">;
  /** Its first prompt. */
  prompt: string;
  /** Its model. */
  model?: string;
  /** Its working folder. */
  cwd?: string;
  /** The most turns that it may take. */
  maxTurns?: number;
  /** The tools that it may use. */
  allowedTools?: string[];
  /** How it asks for permission. */
  permissionMode?: string;
  /** How hard it thinks. */
  reasoningEffort?: string;
  /** Its environment, which is stored in clear text and may hold secrets. */
  env?: Record<string, string>;
  /** The caller's own values. */
  metadata?: Record<string, string>;
  /** How much it remembers. */
  memoryConfig?: {
    /** In turns. */
    max_turns: number;
    /** In characters. */
    budget_chars: number;
  };
  /** When it was first spawned. */
  createdAt: string;
}

/** One thing that an agent has learnt. Its priority is `salience` times `confidence`. */
export interface Fact {
  /** What a later fact must have to replace this one. */
  id: string;
  /** Whom it is about. The store fills this in. */
  actor_id?: string;
  /** Its kind. */
  category: Open<"user_preference" | "user_context" | "decision" | "agreement">;
  /** The fact itself. */
  content: string;
  /** How sure it is, from 0 to 1. */
  confidence: number;
  /** How much it matters, from 0 to 1. The default is 1. */
  salience?: number;
  /** When it was first learnt. Replacing the fact keeps this. */
  extracted_at: string;
  /** When it was last used. */
  last_accessed?: string;
  /** The message that it came from. */
  source_message_id?: string;
  /** That message's language. */
  source_language?: string;
}
