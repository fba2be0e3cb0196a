// Plays a song in a loop. Notes are booked a little ahead on the audio clock, since timers are not exact.

/** @typedef {{ tempo: number, rows: { steps: boolean[], muted: boolean }[] }} Song */

export const STEPS = 8;
export const NOTES = [
  { name: "A4", hertz: 440 },
  { name: "G4", hertz: 392 },
  { name: "E4", hertz: 329.63 },
  { name: "D4", hertz: 293.66 },
  { name: "C4", hertz: 261.63 },
];
const NOTE_SECONDS = 0.13;
const LOOKAHEAD_SECONDS = 0.2;
const VOLUME = 0.19;

export class Player {
  /** @type {AudioContext | undefined} */
  #context;
  /** @type {GainNode[]} */
  #channels = [];
  /** @type {ReturnType<typeof setInterval> | undefined} */
  #timer;
  #song;
  #onStep;

  /**
   * @param {Song} song
   * @param {(step: number) => void} onStep
   */
  constructor(song, onStep) {
    this.#song = song;
    this.#onStep = onStep;
  }

  start() {
    this.stop();
    this.#context ??= new AudioContext();
    const context = this.#context;
    this.#channels = NOTES.map(() => context.createGain());
    for (const channel of this.#channels) channel.connect(context.destination);
    this.applyMutes();

    /** @type {{ step: number, time: number }[]} */
    const booked = [];
    let step = 0;
    let time = context.currentTime + 0.05;
    const book = () => {
      time = Math.max(time, context.currentTime);
      while (time < context.currentTime + LOOKAHEAD_SECONDS) {
        for (const [row, { steps }] of this.#song.rows.entries()) {
          if (steps[step]) this.#sound(row, time);
        }
        booked.push({ step, time });
        time += 30 / this.#song.tempo;
        step = (step + 1) % STEPS;
      }
      while (booked.length > 0 && booked[0].time <= context.currentTime) {
        this.#onStep(booked[0].step);
        booked.shift();
      }
    };
    book();
    this.#timer = setInterval(book, 25);
  }

  stop() {
    clearInterval(this.#timer);
    for (const channel of this.#channels) channel.disconnect();
  }

  applyMutes() {
    for (const [row, channel] of this.#channels.entries()) {
      channel.gain.value = this.#song.rows[row].muted ? 0 : 1;
    }
  }

  /**
   * @param {number} row
   * @param {number} time
   */
  #sound(row, time) {
    const channel = this.#channels[row];
    const tone = new OscillatorNode(channel.context, { type: "triangle", frequency: NOTES[row].hertz });
    const envelope = new GainNode(channel.context, { gain: 0 });
    envelope.gain.setValueAtTime(0, time);
    envelope.gain.linearRampToValueAtTime(VOLUME, time + 0.005);
    envelope.gain.setValueAtTime(VOLUME, time + NOTE_SECONDS / 2);
    envelope.gain.linearRampToValueAtTime(0, time + NOTE_SECONDS);
    tone.connect(envelope).connect(channel);
    tone.start(time);
    tone.stop(time + NOTE_SECONDS);
  }
}
