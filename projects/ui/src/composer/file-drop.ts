import { Directive, input, output, signal } from '@angular/core';

/** Emits the files that are dropped or pasted on its host. */
@Directive({
  selector: '[tsFileDrop]',
  exportAs: 'tsFileDrop',
  host: {
    '(dragover)': 'isDragOver.set(acceptFileEvent($event, $event.dataTransfer))',
    '(dragleave)': 'isDragOver.set(false)',
    '(drop)': 'emitFiles($event, $event.dataTransfer)',
    '(paste)': 'onPaste($event)',
  },
})
export class TsFileDrop {
  readonly enabled = input.required<boolean>({ alias: 'tsFileDrop' });
  readonly filesAdded = output<readonly File[]>();
  readonly isDragOver = signal(false);

  protected onPaste(event: ClipboardEvent): void {
    if (!hasOwnText(event.clipboardData)) this.emitFiles(event, event.clipboardData);
  }

  protected emitFiles(event: Event, transfer: DataTransfer | null): void {
    this.isDragOver.set(false);
    if (this.acceptFileEvent(event, transfer)) this.filesAdded.emit([...(transfer?.files ?? [])]);
  }

  /**
   * Returns whether this directive handles the event's files. If so, calls `preventDefault()`, so
   * that the browser and any enclosing drop zone ignore them.
   */
  protected acceptFileEvent(event: Event, transfer: DataTransfer | null): boolean {
    if (!this.enabled() || event.defaultPrevented || !transfer?.types.includes('Files')) {
      return false;
    }
    event.preventDefault();
    return true;
  }
}

/**
 * Whether text was copied, and any file is only its rendering, as from a spreadsheet. A file manager
 * does the reverse: its text only lists the files' names or paths.
 */
function hasOwnText(transfer: DataTransfer | null): boolean {
  if (!transfer?.types.includes('text/plain')) return false;
  const names = Array.from(transfer.files, ({ name }) => [name, encodeURI(name)]).flat();
  return transfer
    .getData('text/plain')
    .split(/[\r\n]/)
    .some((line) => line.trim() && !names.some((name) => line.endsWith(name)));
}
