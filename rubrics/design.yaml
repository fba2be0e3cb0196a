# The default for design mode. The examples are model-written.
name: design
criteria:
  - id: design_quality
    description: >-
      Colour, type, layout, imagery and motion add up to one whole with a mood of its own, and that mood suits the
      subject. It holds on every page and at phone width.
    weight: 3
    threshold: 7
    anchors:
      3: A pile of parts. Sections look as if they came from different sites.
      5: Consistent and inoffensive, with no mood that one could name.
      7: A clear identity that fits the subject, kept up beyond the first screen.
      9: Every element serves one idea, and removing any would weaken it.
  - id: originality
    description: >-
      Deliberate choices, not templates and library defaults. A designer would see decisions here that were made for
      this subject, in structure and interaction as well as in surface.
    weight: 3
    threshold: 7
    anchors:
      3: Stock components on a gradient, or a centred hero over three equal cards.
      5: A familiar template, with a palette and typeface chosen for the subject.
      7: At least one idea in layout or interaction grows from the subject, and shapes the whole.
      9: It could be no other product, and one would describe it to a friend.
  - id: craft
    description: >-
      The execution: a clear scale of type, even spacing, true alignment, enough contrast, and designed hover, focus
      and empty states, with nothing clipped or overlapping at either width.
    weight: 1
    threshold: 6
    anchors:
      3: Text collides, overflows or cannot be read.
      6: Sound throughout, with a few uneven gaps or weak contrasts.
      9: Nothing to correct at any width, down to the focus rings.
  - id: functionality
    description: >-
      Looks aside, a visitor understands what this is, finds the main actions and completes them without guessing.
      Links and controls do what they say.
    weight: 1
    threshold: 6
    visual: false
    anchors:
      3: Main links or controls are dead, or the navigation is a riddle.
      6: Everything works, though something takes a second try to find.
      9: Effortless with mouse, touch and keyboard.
  - { id: no_crashes, sensor: page_error, max: 0, description: Nothing throws uncaught. }
examples:
  - case: >-
      A coffee roaster's site: a centred headline on a violet gradient, three white cards with emoji, a row of
      testimonials and a footer. Spacing is even, it stacks well on a phone, and all links work.
    scores:
      design_quality: { score: 4, reason: "Orderly, but nothing in it says coffee." }
      originality: { score: 2, reason: "The default landing page, unchanged." }
      craft: { score: 7, reason: "Clean spacing and contrast. Competence is not identity." }
      functionality: { score: 7, reason: "Clear and working." }
  - case: >-
      A bookshop's site in cream and oxblood, with a large serif headline, hairline rules and a grid of covers drawn
      in CSS. The order of sections is hero, grid, about, contact. Captions are pale grey and hard to read.
    scores:
      design_quality: { score: 7, reason: "A calm, literary mood that holds on every page." }
      originality: { score: 5, reason: "Tasteful dress on the usual structure." }
      craft: { score: 5, reason: "The captions fail contrast." }
      functionality: { score: 7, reason: "Books are easy to find and reserve." }
  - case: >-
      A tide-table site whose page is a cross-section of the harbour. Dragging along the day raises the water over
      the chart, and times are set like depth marks on the quay wall. On a phone the wall turns upright. The link to
      other harbours is easy to miss.
    scores:
      design_quality: { score: 9, reason: "One idea governs colour, type and layout." }
      originality: { score: 9, reason: "The data is the interface. It could be nothing else." }
      craft: { score: 8, reason: "Precise at both widths." }
      functionality: { score: 6, reason: "The main task is a pleasure; the second is hidden." }
