// node client.mjs URL TEXT
import translate from "translate";

const [url, text] = process.argv.slice(2);
translate.engine = "libre";
translate.url = url;
console.log(await translate(text, { from: "ja", to: "en" }));
