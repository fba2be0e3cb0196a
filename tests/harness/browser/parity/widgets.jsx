// React-controlled fields and Radix widgets, as generated apps use them.

import {
  Accordion,
  Checkbox,
  Dialog,
  DropdownMenu,
  Popover,
  RadioGroup,
  Select,
  Slider,
  Switch,
  Tabs,
  Tooltip,
} from "radix-ui";
import { useState } from "react";
import { createRoot } from "react-dom/client";

function Fields({ say }) {
  const [name, setName] = useState("");
  const [level, setLevel] = useState("3");
  const [size, setSize] = useState("s");
  return (
    <p>
      <input aria-label="Shout" value={name} onChange={(event) => setName(event.target.value.toUpperCase())} />
      <input aria-label="Level" type="range" value={level} onChange={(event) => setLevel(event.target.value)} />
      <select aria-label="Size" value={size} onChange={(event) => setSize(event.target.value)}>
        <option value="s">Small</option>
        <option value="l">Large</option>
      </select>
      <button type="button" onClick={() => say(`${name} ${level} ${size}`)}>
        Report
      </button>
    </p>
  );
}

function Overlays({ say }) {
  return (
    <p>
      <Dialog.Root>
        <Dialog.Trigger>Edit</Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Overlay className="overlay" />
          <Dialog.Content className="dialog" aria-describedby={undefined}>
            <Dialog.Title>Profile</Dialog.Title>
            <input aria-label="Nickname" onChange={(event) => say(event.target.value)} />
            <Dialog.Close>Done</Dialog.Close>
          </Dialog.Content>
        </Dialog.Portal>
      </Dialog.Root>
      <DropdownMenu.Root>
        <DropdownMenu.Trigger>Actions</DropdownMenu.Trigger>
        <DropdownMenu.Portal>
          <DropdownMenu.Content className="sheet">
            <DropdownMenu.Item onSelect={() => say("copy")}>Copy</DropdownMenu.Item>
            <DropdownMenu.Item onSelect={() => say("delete")}>Delete</DropdownMenu.Item>
          </DropdownMenu.Content>
        </DropdownMenu.Portal>
      </DropdownMenu.Root>
      <Select.Root onValueChange={say}>
        <Select.Trigger aria-label="Country">
          <Select.Value placeholder="Choose" />
        </Select.Trigger>
        <Select.Portal>
          <Select.Content className="sheet" position="popper">
            <Select.Viewport>
              {Object.entries({ no: "Norway", pe: "Peru" }).map(([code, country]) => (
                <Select.Item key={code} value={code}>
                  <Select.ItemText>{country}</Select.ItemText>
                </Select.Item>
              ))}
            </Select.Viewport>
          </Select.Content>
        </Select.Portal>
      </Select.Root>
      <Popover.Root>
        <Popover.Trigger>Help</Popover.Trigger>
        <Popover.Portal>
          <Popover.Content className="sheet">Press any key</Popover.Content>
        </Popover.Portal>
      </Popover.Root>
      <Tooltip.Provider delayDuration={200}>
        <Tooltip.Root>
          <Tooltip.Trigger>Info</Tooltip.Trigger>
          <Tooltip.Portal>
            <Tooltip.Content>A tip</Tooltip.Content>
          </Tooltip.Portal>
        </Tooltip.Root>
      </Tooltip.Provider>
    </p>
  );
}

function App() {
  const [said, say] = useState("");
  return (
    <>
      <output id="log">{String(said)}</output>
      <Fields say={say} />
      <Overlays say={say} />
      <Checkbox.Root aria-label="Subscribe" onCheckedChange={say} />
      <Switch.Root aria-label="Dark" onCheckedChange={say} />
      <RadioGroup.Root defaultValue="day" onValueChange={say}>
        <RadioGroup.Item value="day" aria-label="Day" />
        <RadioGroup.Item value="week" aria-label="Week" />
      </RadioGroup.Root>
      <Slider.Root className="slider" defaultValue={[20]} step={10} onValueChange={say}>
        <Slider.Thumb aria-label="Tempo" className="thumb" />
      </Slider.Root>
      <Tabs.Root defaultValue="one">
        <Tabs.List>
          <Tabs.Trigger value="one">One</Tabs.Trigger>
          <Tabs.Trigger value="two">Two</Tabs.Trigger>
        </Tabs.List>
        <Tabs.Content value="one">First panel</Tabs.Content>
        <Tabs.Content value="two">Second panel</Tabs.Content>
      </Tabs.Root>
      <Accordion.Root type="single" collapsible>
        <Accordion.Item value="why">
          <Accordion.Trigger>Why</Accordion.Trigger>
          <Accordion.Content>Because</Accordion.Content>
        </Accordion.Item>
      </Accordion.Root>
    </>
  );
}

createRoot(document.getElementById("root")).render(<App />);
