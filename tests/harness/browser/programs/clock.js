page.clock.pause();
page.clock.setSystemTime("2031-05-06T07:08:09Z");
const now = () => page.evaluate(() => new Date().toLocaleString().replace(/\s/g, " "));
expect(now()).toBe("5/6/2031, 7:08:09 AM");

page.evaluate(() => {
  globalThis.counts = { seconds: 0, frames: 0, chained: 0 };
  setInterval(() => counts.seconds++, 1000);
  requestAnimationFrame(function frame() {
    counts.frames++;
    requestAnimationFrame(frame);
  });
  (async () => {
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, 500));
      counts.chained++;
    }
  })();
});
page.clock.runFor(10000);
expect(page.evaluate(() => counts)).toEqual({ seconds: 10, frames: 600, chained: 20 });

page.reload();
expect(now()).toBe("5/6/2031, 7:08:19 AM");
page.clock.resume();
expect.poll(() => page.evaluate(() => Date.now())).toBeGreaterThan(Date.parse("2031-05-06T07:08:19Z"));

// The same steps give the very same frames, at whatever moment the clock is paused.
const framesAfterAPause = () => {
  page.clock.resume();
  sleep(3);
  page.clock.pause();
  page.evaluate(() => {
    const [began, seen] = [performance.now(), []];
    const frame = (time) => seen.push(time - began) < 9 && requestAnimationFrame(frame);
    requestAnimationFrame(frame);
    globalThis.seen = seen;
  });
  page.clock.runFor(160);
  return page.evaluate(() => globalThis.seen);
};
const firstFrames = framesAfterAPause();
expect(firstFrames).toHaveLength(9);
for (let again = 0; again < 4; again++) expect(framesAfterAPause()).toEqual(firstFrames);
