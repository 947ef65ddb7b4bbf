// The server writes times in its own zone, which is not the reader's behind a tunnel.

const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const WHOLE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

/**
 * Rewrites each time of day in the form that the server uses: with the day, unless it is today.
 * @param {ParentNode} parent
 */
export function showLocalTimes(parent) {
  for (const time of parent.querySelectorAll("time")) {
    if (time.dataset.counts) continue;
    const moment = new Date(time.dateTime);
    const isToday = moment.toDateString() === new Date().toDateString();
    time.textContent = `${isToday ? "" : `${DAY.format(moment)} `}${CLOCK.format(moment)}`;
    time.title = WHOLE.format(moment);
  }
}
