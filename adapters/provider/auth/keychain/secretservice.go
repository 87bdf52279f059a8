package keychain

import (
	"context"
	"fmt"
	"slices"

	"github.com/godbus/dbus/v5"
)

// secretService is the store at the address of a session bus.
type secretService struct{ address string }

// busSecret is a secret as the bus carries it.
type busSecret struct {
	Session           dbus.ObjectPath
	Parameters, Value []byte
	ContentType       string
}

func attributesOf(account string) map[string]string {
	return map[string]string{"service": service, "username": account}
}

func (s secretService) get(ctx context.Context, account string) (string, error) {
	var secret busSecret
	err := withBusClient(ctx, s.address, func(c busClient) error {
		items, err := c.itemsOf(account)
		if err != nil {
			return err
		}
		session, err := c.openSession()
		if err != nil {
			return err
		}
		return c.call(items[0], "Item.GetSecret", session).Store(&secret)
	})
	return string(secret.Value), err
}

// set changes every item that get could find, so that no old secret stays in force.
func (s secretService) set(ctx context.Context, account, value string) error {
	return withBusClient(ctx, s.address, func(c busClient) error {
		items, err := c.search(attributesOf(account))
		if err != nil {
			return err
		}
		session, err := c.openSession()
		if err != nil {
			return err
		}
		secret := busSecret{Session: session, Value: []byte(value), ContentType: "text/plain; charset=utf8"}
		if len(items) == 0 {
			return c.create(account, secret)
		}
		for _, item := range items {
			if err := c.call(item, "Item.SetSecret", secret).Err; err != nil {
				return err
			}
		}
		return nil
	})
}

func (s secretService) delete(ctx context.Context, account string) error {
	return withBusClient(ctx, s.address, func(c busClient) error {
		items, err := c.itemsOf(account)
		if err != nil {
			return err
		}
		for _, item := range items {
			var prompt dbus.ObjectPath
			if err := c.call(item, "Item.Delete").Store(&prompt); err != nil {
				return err
			}
			if err := c.prompt(prompt); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s secretService) list(ctx context.Context) (accounts []string, err error) {
	err = withBusClient(ctx, s.address, func(c busClient) error {
		items, err := c.search(map[string]string{"service": service})
		if err != nil {
			return err
		}
		for _, item := range items {
			var attributes map[string]string
			if err := c.property(item, "Item", "Attributes", &attributes); err != nil {
				return err
			}
			if account := attributes["username"]; account != "" {
				accounts = append(accounts, account)
			}
		}
		return nil
	})
	return accounts, err
}

// itemsOf returns at least one item, or an error.
func (c busClient) itemsOf(account string) ([]dbus.ObjectPath, error) {
	items, err := c.search(attributesOf(account))
	if err == nil && len(items) == 0 {
		err = ErrNotFound
	}
	return items, err
}

// search returns the matching items of every collection, and unlocks them. If it finds none, it prompts nobody.
func (c busClient) search(attributes map[string]string) ([]dbus.ObjectPath, error) {
	var unlocked, locked []dbus.ObjectPath
	err := c.call(servicePath, "Service.SearchItems", attributes).Store(&unlocked, &locked)
	switch {
	case err != nil:
	case len(locked) > 0:
		err = c.unlock(locked...)
	case len(unlocked) == 0:
		_, err = c.collection() // A service without a collection counts as unavailable.
	}
	if err != nil {
		return nil, err
	}
	return append(unlocked, locked...), nil
}

// collection returns where new items go, which is where go-keyring looks.
func (c busClient) collection() (dbus.ObjectPath, error) {
	const login = servicePath + "/collection/login"
	var all []dbus.ObjectPath
	if c.property(servicePath, "Service", "Collections", &all) == nil && slices.Contains(all, login) {
		return login, nil
	}
	var path dbus.ObjectPath
	if err := c.call(servicePath, "Service.ReadAlias", "default").Store(&path); err != nil {
		return "", err
	}
	if path == noObject {
		return "", fmt.Errorf("%w: the Secret Service has no default collection", ErrUnavailable)
	}
	return path, nil
}

func (c busClient) create(account string, secret busSecret) error {
	collection, err := c.collection()
	if err != nil {
		return err
	}
	if err := c.unlock(collection); err != nil {
		return err
	}
	properties := map[string]dbus.Variant{
		interfacePrefix + "Item.Label":      dbus.MakeVariant("luc: the key for " + account),
		interfacePrefix + "Item.Attributes": dbus.MakeVariant(attributesOf(account)),
	}
	var item, prompt dbus.ObjectPath
	if err := c.call(collection, "Collection.CreateItem", properties, secret, true).Store(&item, &prompt); err != nil {
		return err
	}
	return c.prompt(prompt)
}

func (c busClient) unlock(objects ...dbus.ObjectPath) error {
	var unlocked []dbus.ObjectPath
	var prompt dbus.ObjectPath
	if err := c.call(servicePath, "Service.Unlock", objects).Store(&unlocked, &prompt); err != nil {
		return err
	}
	return c.prompt(prompt)
}

// openSession asks for no encryption: whoever can watch the user's bus can also ask it.
func (c busClient) openSession() (session dbus.ObjectPath, err error) {
	var output dbus.Variant
	err = c.call(servicePath, "Service.OpenSession", "plain", dbus.MakeVariant("")).Store(&output, &session)
	return session, err
}
