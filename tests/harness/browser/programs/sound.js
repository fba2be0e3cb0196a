// Sound is made in real time, so each reading is polled or repeated: a loaded machine may drop some of it.

const press = (name) => page.getByRole("button", { name }).click();
const patiently = (read) => expect.poll(read, { timeout: 20000 });

page.goto("/?autoplay");
page.evaluate(() => context.resume() && 0);
expect(page.audio(200).silent).toBe(true);
expect(page.audit().map(({ message }) => message)).toContainEqual(expect.stringContaining("suspended"));

page.goto("/");
press("Mute");
expect(page.audio(200)).toEqual({ silent: true, rms: 0, peak: 0, pitchHz: null, onsetsMs: [] });

press("Tone");
patiently(() => page.audio(200).rms).toBeCloseTo(0.5 / Math.SQRT2, 2);
patiently(() => page.audio(200).pitchHz).toBeCloseTo(440, 0);
patiently(() => page.audio(200).balance).toBeCloseTo(0, 1);
press("Stop");
press("Left");
patiently(() => page.audio(200).balance ?? 0).toBe(-1);
press("Stop");
patiently(() => page.audio(100).silent).toBe(true);

patiently(() => {
  press("Blip");
  sleep(200);
  return page.audio(50).pitchHz ?? 0;
}).toBeCloseTo(880, -1);

patiently(() => {
  press("Beat");
  const { onsetsMs } = page.audio(1400);
  return onsetsMs.slice(1).map((ms, index) => Math.round((ms - onsetsMs[index]) / 25) * 25);
}).toEqual([250, 250, 250]);
