// Level, pitch, onsets and balance of a recording.

/** Samples at or under this, about -60 dB, are silence. */
export const SILENCE = 0.001;

/** @typedef {{ rate: number, pieces: Float32Array[] }} Recording */

/** @param {Recording[]} recordings @param {number} rate */
function mix(recordings, rate) {
  const tracks = recordings.map(({ rate: own, pieces }) => {
    const samples = new Float32Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
    let at = 0;
    for (const piece of pieces) {
      samples.set(piece, at);
      at += piece.length;
    }
    return { samples, step: own / rate };
  });
  const mixed = new Float32Array(Math.max(0, ...tracks.map(({ samples, step }) => Math.floor(samples.length / step))));
  for (const { samples, step } of tracks) {
    for (let at = 0; at * step < samples.length; at++) mixed[at] += samples[Math.floor(at * step)];
  }
  return mixed;
}

/** @param {Float32Array} samples */
const rmsOf = (samples) => Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / (samples.length || 1));

/** @param {Float32Array} samples */
const peakOf = (samples) => samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0);

/**
 * The fundamental of one window, by the YIN method: the first lag at which the wave repeats itself.
 * @param {Float32Array} samples
 * @param {number} rate
 */
function fundamental(samples, rate) {
  const half = samples.length >> 1;
  const [raw, scaled] = [new Float64Array(half), new Float64Array(half).fill(1)];
  for (let lag = 1, total = 0; lag < half; lag++) {
    for (let at = 0; at < half; at++) raw[lag] += (samples[at] - samples[at + lag]) ** 2;
    total += raw[lag];
    scaled[lag] = (raw[lag] * lag) / total;
    const best = lag - 1;
    if (best > 1 && scaled[best] < 0.15 && scaled[lag] >= scaled[best]) {
      const between = (raw[best - 1] - raw[lag]) / (2 * (raw[best - 1] - 2 * raw[best] + raw[lag]));
      return rate / (best + (between || 0));
    }
  }
  return null;
}

/** The median pitch of the loudest windows. Null for noise. @param {Float32Array} samples @param {number} rate */
function pitchOf(samples, rate) {
  const size = 2 * Math.round(rate / 40);
  const windows = [];
  for (let at = 0; at + size <= samples.length; at += size >> 1) {
    const part = samples.subarray(at, at + size);
    windows.push({ part, level: rmsOf(part.subarray(0, size >> 1)) });
  }
  const loudest = windows.filter(({ level }) => level > SILENCE).sort((a, b) => b.level - a.level);
  const pitches = loudest.slice(0, 7).flatMap(({ part }) => fundamental(part, rate) ?? []);
  return pitches.length ? Math.round(pitches.sort((a, b) => a - b)[pitches.length >> 1] * 10) / 10 : null;
}

/** The times at which the level jumps over that of the moments before. @param {Float32Array} samples @param {number} rate */
function onsetsOf(samples, rate) {
  const hop = Math.round(rate / 200);
  const levels = Array.from({ length: Math.floor(samples.length / hop) }, (_, index) =>
    peakOf(samples.subarray(index * hop, (index + 1) * hop)),
  );
  const floor = Math.max(SILENCE, peakOf(samples) / 20);
  /** @type {number[]} */
  const onsets = [];
  // What sounds from the very first sample began earlier.
  const ongoing = peakOf(samples.subarray(0, 32)) > SILENCE;
  for (let index = ongoing ? 4 : 0; index < levels.length; index++) {
    const before = Math.max(0, ...levels.slice(Math.max(index - 5, 0), Math.max(index - 1, 0)));
    const ms = Math.round((index * hop * 1000) / rate);
    const isNew = ms - (onsets.at(-1) ?? -50) >= 50;
    if (isNew && levels[index] > floor && levels[index] > before * 1.6) onsets.push(ms);
  }
  return onsets;
}

/** @param {Recording[]} recordings @param {Recording[][]} channels The same, on the left alone and on the right. */
export function analyse(recordings, channels) {
  const rate = recordings[0]?.rate ?? 48000;
  const samples = mix(recordings, rate);
  const peak = peakOf(samples);
  const round = (/** @type {number} */ level) => Math.round(level * 1e4) / 1e4;
  const silent = peak <= SILENCE;
  const [left, right] = channels.map((channel) => rmsOf(mix(channel, rate)));
  return {
    silent,
    rms: round(rmsOf(samples)),
    peak: round(peak),
    pitchHz: silent ? null : pitchOf(samples, rate),
    onsetsMs: silent ? [] : onsetsOf(samples, rate),
    balance: silent ? null : Math.round((100 * (right - left)) / (right + left) || 0) / 100,
  };
}
