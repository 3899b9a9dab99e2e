export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

export function size(bytes: number): string {
  const units = ["kilobyte", "megabyte", "gigabyte", "terabyte"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1000)) / 3), units.length);
  return (bytes / 1000 ** power).toLocaleString(undefined, {
    style: "unit",
    unit: units[power - 1],
    maximumSignificantDigits: 2,
  });
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const BOTH = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The time of day if it is today, and else the date. */
export function when(millis: number, otherDays = DATE): string {
  const date = new Date(millis);
  if (Number.isNaN(date.getTime())) return "";
  return (date.toDateString() === new Date().toDateString() ? TIME : otherDays).format(date);
}

/** The time of day, with the date unless that is today. */
export function moment(millis: number): string {
  return when(millis, BOTH);
}
