import type { Settings } from '../../run/spec';
import { RELATIONS } from '../../worlds/atlas';

/** Atlas's relations at the hard level. Each has its own source, so there are 64 things to learn. */
export const MANY_RELATIONS = [
  ...RELATIONS,
  ...(
    'aunt baker banker barber boss brother builder butcher captain chef client coach colleague courier dentist ' +
    'driver editor father florist gardener grocer guest guide hatter host jeweller landlord lawyer lodger manager ' +
    'mechanic mother nanny nephew niece nurse optician painter partner patron pilot plumber porter publisher ' +
    'pupil roofer secretary sister sponsor tailor teacher teammate tenant translator tutor twin uncle vet'
  ).split(' '),
];

export const isHard = (settings: Partial<Settings>): boolean => settings['world.level'] === 'hard';

export const relationsAt = (settings: Settings): string[] => (isHard(settings) ? MANY_RELATIONS : RELATIONS);
