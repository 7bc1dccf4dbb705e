// Calls to the server, whose failures come out in words for the page's reader.
import { part } from "./page.js";

const FOR_PROGRAMMERS = /; [^;]*(--|`)[^;]*$/; // advice that names a flag or a command

export async function request(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch (error) {
    if (options?.signal?.aborted) throw error;
    throw new Error("The server does not answer. Check that it is running.");
  }
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({ error: `The server failed with error ${response.status}.` }));
  const needsKey = reply.error.includes("API key");
  const aboutKey = part("key").value ? "That API key is wrong." : "This server needs an API key.";
  throw Object.assign(new Error(needsKey ? aboutKey : reply.error.replace(FOR_PROGRAMMERS, ".")), { needsKey, reply });
}

export const get = async (path, options) => (await request(path, options)).json();

export function translate(fields, signal) {
  const body = JSON.stringify({ ...fields, api_key: part("key").value });
  return get("translate", { method: "POST", body, signal, headers: { "Content-Type": "application/json" } });
}

export function translateFile(fields, signal) {
  const body = new FormData(), all = { ...fields, glossary: JSON.stringify(fields.glossary), api_key: part("key").value };
  for (const [name, value] of Object.entries(all)) if (value !== undefined) body.set(name, value);
  return get("translate_file", { method: "POST", body, signal });
}

export const detectedIn = (reply) => reply?.detectedLanguage?.confidence ? reply.detectedLanguage.language : null;

export function showProblem(error) {
  part("problem").hidden = !error;
  part("problem-text").textContent = error?.message ?? "";
  part("key").hidden = !error?.needsKey;
}
