type Options = Record<string, string>;

/** The options of read_csv that a file most often needs. The first choice of each leaves it to the guess. */
const offered: [name: string, label: string, choices: Record<string, string>][] = [
  ["header", "First row", { true: "has names", false: "is data" }],
  ["delim", "Separator", { ",": "comma", ";": "semicolon", "\\t": "tab", "|": "bar" }],
  ["dateformat", "Dates", { "%d/%m/%Y": "day/month/year", "%m/%d/%Y": "month/day/year" }],
  ["decimal_separator", "Decimal mark", { ".": "point", ",": "comma" }],
  [
    "encoding",
    "Encoding",
    {
      utf8: "UTF-8",
      "windows-1252": "Western",
      "windows-1250": "Central European",
      "windows-1251": "Cyrillic",
      shift_jis: "Shift JIS",
    },
  ],
];

/** Points a hint that speaks of SQL's options to the field that stands for one. */
export function hintInForm(hint?: string): string | undefined {
  const field = offered.find(([name]) => hint?.includes(`${name} =>`));
  return field ? `Choose under “${field[1]}” above.` : hint;
}

export function CsvOptions({ options, onChange }: { options: Options; onChange: (options: Options) => void }) {
  const set = (name: string, value: string) =>
    onChange(Object.fromEntries(Object.entries({ ...options, [name]: value }).filter(([, given]) => given !== "")));
  return (
    <div class="fields">
      {offered.map(([name, label, choices]) => (
        <label key={name}>
          {label}
          <select value={options[name] ?? ""} onChange={(e) => set(name, e.currentTarget.value)}>
            <option value="">detect</option>
            {Object.entries(choices).map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
        </label>
      ))}
    </div>
  );
}
