"use client";

import { openStore } from "logkeel";
import { useRecords } from "logkeel/react";
import { useState } from "react";
import { use as write } from "../../page/use.js";

// The server runs this line too.
const store = openStore("next");

export default function Page() {
  const { records, isLoading } = useRecords(store, "chat");
  const [result, setResult] = useState("");
  return (
    <>
      <p>{isLoading ? "loading" : `${records.length} records`}</p>
      <button onClick={() => write("next", store).catch(String).then(setResult)}>Write</button>
      <output>{result}</output>
    </>
  );
}
