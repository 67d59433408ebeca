// Talking to the server.

const GONE = "fewform review does not answer. Your answers are saved. Start it again, and open the address that it prints.";

// It throws an error whose message is for the user.
export async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && post).catch(() => {
    throw new Error(GONE);
  });
  if (response.status === 404) throw new Error(await response.text());
  if (!response.ok) throw new Error(`fewform review failed (${response.statusText}). See its terminal.`);
  return response.json();
}
