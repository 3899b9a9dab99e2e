import { choose, endpoint, lacksKey } from "../chat/endpoint.js";
import { useSignal } from "../state/signal.js";
import { Dialog } from "./Dialog.js";
import { ServerFields } from "./ServerFields.js";

export function ModelDialog({ onClose }: { onClose: () => void }) {
  const { url, model, key } = useSignal(endpoint);
  return (
    <Dialog
      title={lacksKey() ? "Enter the model's API key" : "Choose a model"}
      action="Save"
      onClose={onClose}
      onSubmit={(field) =>
        choose({ url: field("url"), model: field("model"), key: field("secret") })
      }
    >
      <p>
        Any OpenAI-compatible endpoint will do. When you send a message, it gets that conversation.
        Leave the address empty for the scripted agent.
      </p>
      <ServerFields
        url={url}
        placeholder="http://localhost:11434/v1"
        secret={key}
        secretLabel="API key"
      />
      <label>
        Model name
        <input name="model" defaultValue={model} />
      </label>
      <p>The key stays in this tab until you close it. It is never in a log or an export.</p>
    </Dialog>
  );
}
