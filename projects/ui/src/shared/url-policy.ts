import { PlatformLocation } from '@angular/common';
import { inject } from '@angular/core';
import { CHAT_UI } from '../config/chat-ui';

/** Sanitizes URLs received from an agent. Each method returns `null` for a disallowed URL. */
export interface UrlPolicy {
  sanitizeLinkUrl(url: string | undefined): string | null;
  sanitizeImageUrl(url: string | undefined): string | null;
}

const HTTP_SCHEMES = ['https:', 'http:'];
const LINK_SCHEMES = [...HTTP_SCHEMES, 'mailto:', 'tel:'];

/** Whether `mediaType` is an image type that cannot contain scripts, which excludes SVG. */
export function isRasterImage(mediaType: string): boolean {
  return /^image\/(png|jpeg|gif|webp|avif)$/i.test(mediaType);
}

export function injectUrlPolicy(): UrlPolicy {
  const location = inject(PlatformLocation);
  const { imageHosts = [] } = inject(CHAT_UI);

  // Callers use the parsed URL that was validated, never the original string.
  const parseUrl = (url: string | undefined, schemes: readonly string[]): URL | undefined => {
    try {
      const parsed = url ? new URL(url, location.href) : undefined;
      return parsed && schemes.includes(parsed.protocol) ? parsed : undefined;
    } catch {
      return undefined;
    }
  };

  return {
    sanitizeLinkUrl: (url) => parseUrl(url, LINK_SCHEMES)?.href ?? null,
    sanitizeImageUrl(url = '') {
      if (isRasterImage(/^data:([^;,]*)/.exec(url)?.[1] ?? '')) return url;
      // Loading an image sends its URL, which a prompt injection could use to exfiltrate data.
      const parsed = parseUrl(url, HTTP_SCHEMES);
      return parsed && imageHosts.some((host) => matchesHost(parsed.host, host))
        ? parsed.href
        : null;
    },
  };
}

function matchesHost(host: string, pattern: string): boolean {
  const lowercasePattern = pattern.toLowerCase();
  return lowercasePattern.startsWith('*.')
    ? host.endsWith(lowercasePattern.slice(1))
    : host === lowercasePattern;
}
