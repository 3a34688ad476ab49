const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+]\d\d?(?::\d\d)?))?)?\n?$/;

/** What Python prints for the date or datetime in a YAML timestamp, or `undefined` if there is no such time. */
export function normaliseTimestamp(text: string): string | undefined {
  const [, year, month, day, hour, minute = "00", second = "00", fraction = "", zone] =
    TIMESTAMP.exec(text) ?? [];
  if (year === undefined || year === "0000") return undefined;
  const date = `${year}-${twoDigits(month)}-${twoDigits(day)}`;
  const time = `${twoDigits(hour)}:${minute}:${second}`;
  // JavaScript rolls 30 February and 24:00 over into the next day.
  if (new Date(`${date}T${time}Z`).getUTCDate() !== Number(day)) return undefined;
  if (hour === undefined) return date;
  const micros = fraction.slice(0, 6).padEnd(6, "0");
  const offset = zone === undefined ? "" : normaliseZone(zone);
  return offset === undefined ? undefined : `${date} ${time}${Number(micros) ? `.${micros}` : ""}${offset}`;
}

function normaliseZone(zone: string): string | undefined {
  const [hours, minutes = 0] = zone.slice(1).split(":");
  const total = Number(hours) * 60 + Number(minutes);
  if (total >= 24 * 60) return undefined;
  const sign = total > 0 && zone.startsWith("-") ? "-" : "+";
  return `${sign}${twoDigits(Math.floor(total / 60))}:${twoDigits(total % 60)}`;
}

function twoDigits(field: string | number = 0): string {
  return String(field).padStart(2, "0");
}
