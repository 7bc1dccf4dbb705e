// Greedy translation from a bundle's portable graphs, with no Python. docs/formats.md describes them.
//   npm install && node translate.mjs BUNDLE ja en "私は猫が好きです。"
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { InferenceSession, Tensor } from "onnxruntime-web";

const [folder, from, to, ...sentences] = process.argv.slice(2);
const read = (name) => readFileSync(join(folder, name));
const { profile, portable, weights } = JSON.parse(read("manifest.json"));
const tokenizer = new Tokenizer(JSON.parse(read(profile.vocabulary.file)), {});
const options = { externalData: [{ path: weights, data: read(weights) }] };
const encoder = await InferenceSession.create(read(portable.encoder), options);
const step = await InferenceSession.create(read(portable.step), options);

const int64 = (values, shape) => new Tensor("int64", values.map(BigInt), shape);
const int32 = (values) => new Tensor("int32", values);
const encode = (text) => text ? tokenizer.encode(text, { add_special_tokens: false }).ids : [];
const [reading, writing] = [profile.sources[from], profile.targets[to]].map((markers) => ({ prompt: "", before: [], after: [], start: [], ...markers }));

for (const sentence of sentences) {
  const source = [writing.before, reading.before, encode(reading.prompt + writing.prompt), encode(sentence), reading.after, writing.after].flat();
  const states = await encoder.run({ tokens: int64(source, [1, source.length]), lengths: int64([source.length]) });
  const { inputs, outputs, heads, head_size } = portable.cache;
  for (const name of inputs) states[name] = new Tensor(new Float32Array(heads * head_size), [1, heads, 1, head_size]);

  const tokens = [...reading.start, ...writing.start], forced = tokens.length;
  const fixed = { source_lengths: int32([source.length]), count: int64([1]), sentences: int64([0]), parents: int64([0]) };
  for (let position = 0; position < 3 * source.length + 20; position++) {
    const result = await step.run({ ...states, ...fixed, tokens: int64([tokens[position]]), position: int32([position]) });
    for (const [output, input] of Object.entries(outputs)) states[input] = result[output];
    if (position < forced - 1) continue;
    const best = Number(result.ids.data[0]);
    if (best === profile.end_id) break;
    tokens.push(best);
  }
  console.log(tokenizer.decode(tokens, { skip_special_tokens: true, clean_up_tokenization_spaces: false }).trim());
}
