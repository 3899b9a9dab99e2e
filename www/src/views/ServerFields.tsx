import { useState } from "react";

interface Props {
  url: string;
  placeholder: string;
  secret: string;
  secretLabel: string;
}

/** The fields `url` and `secret` of a dialog. A secret that was saved for one address is not offered for another. */
export function ServerFields({ url, placeholder, secret, secretLabel }: Props) {
  const [typedUrl, setTypedUrl] = useState(url);
  const [typedSecret, setTypedSecret] = useState<string>();
  const savedSecret = typedUrl.trim() === url ? secret : "";
  return (
    <>
      <label>
        Address
        <input
          name="url"
          type="url"
          pattern="https?://.*"
          placeholder={placeholder}
          value={typedUrl}
          onChange={({ target }) => setTypedUrl(target.value)}
        />
      </label>
      <label>
        {secretLabel}
        <input
          name="secret"
          type="password"
          autoComplete="off"
          value={typedSecret ?? savedSecret}
          onChange={({ target }) => setTypedSecret(target.value)}
        />
      </label>
    </>
  );
}
