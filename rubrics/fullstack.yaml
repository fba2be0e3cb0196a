# The default for building. The examples are model-written.
name: fullstack
criteria:
  - id: product_depth
    description: >-
      The contracted features go as deep as someone who does this work would need. They connect to one another, and
      cover the second and third thing that a user tries: editing, undoing, the empty case, the large case.
    weight: 2
    threshold: 6
    visual: false
    anchors:
      2: A facade. The main features are display-only, canned or missing.
      4: Each feature has one happy path and stands alone. A user meets a wall within minutes.
      6: A real task can be done from start to end, and corrected afterwards. Few conveniences.
      8: Features build on each other, with the shortcuts, defaults and feedback of a tool that people use daily.
      10: A specialist would choose it over what they use now.
  - id: functionality
    description: >-
      It works when used for real: with wrong input, in an unexpected order, and after a reload. A user can tell what
      to do and what happened, without guessing.
    weight: 3
    threshold: 7
    visual: false
    anchors:
      2: The central task cannot be completed.
      5: The happy path works, but a visible control does nothing, or work is lost, or a result is wrong.
      7: Everything tried works and is kept. Errors are explained. What remains is awkward, not wrong.
      9: Deliberate attempts to break it all failed, and every action has clear feedback.
  - id: visual_design
    description: >-
      The screens carry out one deliberate design language: the spec's, if it has one. The work has the room, the
      hierarchy is clear, text is legible, and nothing is clipped, cramped or left at its default, at desktop or phone width.
    weight: 2
    threshold: 6
    anchors:
      2: Unstyled or broken. Parts overlap or run off the screen.
      4: Tidy but generic, or it ignores the design language, or much of the window is wasted.
      6: Recognisably the specified identity, with consistent spacing and type. Some states or corners are plain.
      8: Distinctive and finished in every state, with details that reward a second look.
      10: Work that a design studio would lead its portfolio with.
  - id: code_quality
    description: >-
      Another engineer could extend it. Modules have one job and plain names, logic is written once, input is checked
      where it enters, failures are handled, and nothing is dead or faked.
    weight: 1
    threshold: 6
    visual: false
    anchors:
      2: Results are hard-coded, or user text is run as HTML or SQL.
      4: One sprawling file, or copies of the same logic, or errors swallowed.
      6: Sensible modules and names, input checked, with some long functions or repetition.
      8: State, rules and view are cleanly apart, and a new feature has an obvious place.
examples:
  - case: >-
      A level editor with a handsome dark theme and twelve tools. Rectangle fill paints only the two corners of the
      drag, the layer buttons change a label and nothing else, and the level is empty after a reload. All of it is in
      one file of 1,900 lines.
    scores:
      product_depth: { score: 3, reason: "Many tools are shown, but layers are fake and nothing is kept." }
      functionality: { score: 3, reason: "A main tool is wrong and work is lost. The good looks do not count here." }
      visual_design: { score: 7, reason: "A coherent identity, with the canvas given the room." }
      code_quality: { score: 4, reason: "One file, with a handler that only pretends." }
  - case: >-
      An expense tracker. Adding, editing, deleting and filtering all work and survive a reload, totals are exact, and
      blank or negative amounts are refused with a message, by the API too. It is white cards with a stock blue
      button, although the spec asks for a ruled ledger in ink and cream. Routes, storage and views are separate.
    scores:
      product_depth: { score: 6, reason: "The whole task can be done and corrected, with no extras such as undo." }
      functionality: { score: 8, reason: "Nothing that was tried broke, including wrong input sent to the API." }
      visual_design: { score: 4, reason: "Neat, but library defaults in place of the specified identity." }
      code_quality: { score: 7, reason: "Clear layers; validation is written twice." }
  - case: >-
      A step sequencer styled as a studio machine, with lit pads and a running playhead. Pitches and tempo measure
      true, patterns chain into a song, every edit can be undone, and it has keyboard shortcuts. Deleting the pattern
      that is playing leaves the transport stuck until a reload.
    scores:
      product_depth: { score: 8, reason: "Patterns, songs and undo work together." }
      functionality: { score: 6, reason: "An ordinary action jams playback. That is a defect, however rare." }
      visual_design: { score: 8, reason: "One strong idea, carried through every state." }
      code_quality: { score: 7, reason: "The scheduler is apart from the view, but assumes that its pattern exists." }
