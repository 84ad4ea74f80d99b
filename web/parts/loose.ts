/** Readers for the free JSON that runners and agents write. A value of another shape reads as absent. */
import type { JsonObject } from '../api/types';

export const asText = (value: unknown): string | null => (typeof value === 'string' && value ? value : null);

export const asNumber = (value: unknown): number | null => (typeof value === 'number' ? value : null);

export const asObject = (value: unknown): JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as JsonObject) : {};

export const asObjects = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.map(asObject) : []);

export const asWebAddress = (value: unknown): string | null =>
  typeof value === 'string' && /^https?:\/\//.test(value) ? value : null;
