export interface Order {
  readonly id: string;
  readonly item: string;
  readonly euros: number;
  readonly status: 'Packed' | 'On its way' | 'Delivered';
  readonly delivery: string;
}

export const ORDERS = [
  {
    id: 'A-1042',
    item: 'Pour-over kettle',
    euros: 64,
    status: 'On its way',
    delivery: 'Arrives on Friday',
  },
  {
    id: 'A-1038',
    item: 'Ethiopia Guji, 1 kg',
    euros: 29,
    status: 'Packed',
    delivery: 'Arrives on Monday',
  },
  {
    id: 'A-0997',
    item: 'Hand grinder',
    euros: 89,
    status: 'Delivered',
    delivery: 'Left with a neighbour',
  },
] as const satisfies readonly Order[];
