import { ApplicationRef } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { TsMarkdown } from 'turnstream/ui';
import { render, type Screen } from './render';

export function renderText(text: string): Screen {
  return render(TsMarkdown, { text });
}

/** Waits until Temml and the grammars that were requested have loaded. */
export async function waitForModules(): Promise<void> {
  await TestBed.inject(ApplicationRef).whenStable();
}

export async function renderLoaded(text: string): Promise<Screen> {
  const screen = renderText(text);
  await waitForModules();
  return screen;
}

export function getTexts(elements: readonly Element[]): string[] {
  return elements.map(({ textContent }) => textContent);
}
