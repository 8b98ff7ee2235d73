// Numbers in words, as the text report writes them.

const TIME_UNITS = [
  ["us", 1e-3],
  ["ms", 1],
  ["s", 1e3],
  ["min", 6e4],
  ["h", 3.6e6],
];
const BYTE_UNITS = [
  ["B", 1],
  ["kB", 1e3],
  ["MB", 1e6],
  ["GB", 1e9],
  ["TB", 1e12],
];

function amount(mode, weight) {
  if (weight === 0) return "0";
  const units = mode === "time" ? TIME_UNITS : BYTE_UNITS;
  const [name, size] = units.find(([, size]) => Math.abs(weight) / size < 999.5) ?? units.at(-1);
  const number = Math.abs(weight / size);
  return `${(weight / size).toFixed(number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2)} ${name}`;
}

const signedAmount = (mode, weight) => (weight > 0 ? "+" : "") + amount(mode, weight);

const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

function clock(seconds) {
  const whole = Math.round(seconds);
  const pad = (number) => String(Math.floor(number)).padStart(2, "0");
  const minutes =
    whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${pad((whole / 60) % 60)}`;
  return `${minutes}:${pad(whole % 60)}`;
}
